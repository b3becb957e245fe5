//! The `[providers]` of a list of deployments, and the secrets that they name.

use toml_edit::{Item, Table};
use url::{Host, Url};
use whorl_config::SECRET_VARIABLES;

use super::environment::{self, Environment};
use super::section::{Notes, Section};
use crate::import::vendors::{COMPATIBLE, FOUNDRY, Vendor};

/// For an address that is in a variable which is not set. The domain is reserved, so no call leaves.
const UNSET_ADDRESS: &str = "https://unset.invalid";

/// The keys of one `[providers.NAME]`.
#[derive(Default, PartialEq)]
pub struct Provider {
    pub kind: &'static str,
    endpoint: Option<String>,
    allow_http: bool,
    secret: Option<String>,
    api_version: Option<String>,
    region: Option<String>,
    project: Option<String>,
    timeout_seconds: Option<i64>,
}

/// Deployments that agree in all of these share a provider.
#[derive(Default)]
pub struct Providers {
    listed: Vec<(String, Provider)>,
    /// Each secret's name, with the variable or the literal key that it stands for.
    secrets: Vec<(String, String)>,
}

/// What reading one deployment's parameters needs.
pub struct Reading<'a> {
    pub params: &'a mut Section,
    pub environment: &'a mut Environment,
    pub notes: &'a mut Notes,
}

impl Reading<'_> {
    /// A value that is no secret. `stand_in` is written for one that cannot be known.
    fn setting(&mut self, key: &str, usual: &str, stand_in: Option<&str>) -> Option<String> {
        let unset = match self.environment.resolve(self.params.text(key), usual) {
            Ok(Some(value)) => return Some(value),
            Ok(None) => stand_in.map(|_| usual.to_owned())?,
            Err(variable) => variable,
        };
        let stand_in = stand_in.unwrap_or(UNSET_ADDRESS);
        self.notes.ask(format!(
            "{unset} is not set here, so `{stand_in}` stands for it: set it and import again"
        ));
        Some(stand_in.to_owned())
    }
}

impl Providers {
    /// The name of a deployment's provider, or why it can have none.
    pub fn add(&mut self, vendor: &'static Vendor, mut reading: Reading) -> Result<String, String> {
        let mut provider = address(vendor, &mut reading)?;
        let Reading { params, notes, .. } = reading;
        provider.timeout_seconds = params
            .count("timeout")
            .or_else(|| params.count("request_timeout"));

        let usual = vendor.key_variable.map(|name| format!("os.environ/{name}"));
        let given = params.text("api_key");
        let url = provider
            .endpoint
            .as_deref()
            .and_then(|it| Url::parse(it).ok());
        match url.filter(|url| url.scheme() == "http") {
            Some(url) if !is_loopback(&url) => {
                provider.allow_http = true;
                if given.is_some_and(|key| !is_placeholder(&key)) {
                    let why = "a key is sent only over https, or to loopback";
                    notes.leave_out(params.path_of("api_key"), why);
                }
            }
            local => {
                let key = given.or(usual.filter(|_| local.is_none()));
                let key = key.filter(|key| provider.endpoint.is_none() || !is_placeholder(key));
                provider.secret = key.map(|key| self.secret(provider.kind, key, params, notes));
            }
        }

        if let Some((name, _)) = self.listed.iter().find(|(_, known)| *known == provider) {
            return Ok(name.clone());
        }
        let base = match provider.kind {
            COMPATIBLE if vendor.endpoint.is_some() => vendor.name(),
            COMPATIBLE => "compatible",
            kind => kind,
        };
        let name = unused(base, &self.listed);
        self.listed.push((name.clone(), provider));
        Ok(name)
    }

    /// The name of the secret for an `api_key`.
    fn secret(&mut self, kind: &str, key: String, params: &Section, notes: &mut Notes) -> String {
        let variable = environment::variable(&key).map(str::to_owned);
        let source = variable.clone().unwrap_or(key);
        if let Some((name, _)) = self.secrets.iter().find(|(_, known)| *known == source) {
            return name.clone();
        }

        let is_word = |word: &str| {
            (1..=16).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_alphanumeric())
        };
        let is_usable = |name: &String| {
            let is_whorls =
                SECRET_VARIABLES.contains(&name.as_str()) && !name.ends_with("_api_key");
            name.len() <= 60
                && name.split('_').all(is_word)
                && !name.ends_with("_url")
                && !is_whorls
        };
        let own = variable.as_deref().map(str::to_lowercase).filter(is_usable);
        let name = unused(&own.unwrap_or(format!("{kind}_api_key")), &self.secrets);

        let value = variable.map_or(format!("the key at {}", params.path_of("api_key")), |it| {
            format!("${it}")
        });
        notes.ask(if SECRET_VARIABLES.contains(&name.as_str()) {
            format!("set SPIN_VARIABLE_{} to {value}", name.to_uppercase())
        } else {
            format!("in the JSON object SPIN_VARIABLE_SECRETS, set \"{name}\" to {value}")
        });
        self.secrets.push((name.clone(), source));
        name
    }

    pub fn kind_of(&self, name: &str) -> &'static str {
        let found = self.listed.iter().find(|(known, _)| known == name);
        found.map_or(COMPATIBLE, |(_, provider)| provider.kind)
    }

    /// Whether it is a server of the operator's own, whose calls cost nothing.
    pub fn is_local(&self, name: &str) -> bool {
        self.listed.iter().any(|(known, it)| {
            known == name
                && it.secret.is_none()
                && it
                    .endpoint
                    .as_ref()
                    .is_none_or(|it| it.starts_with("http:"))
        })
    }

    pub fn into_tables(self) -> impl Iterator<Item = (String, Item)> {
        self.listed.into_iter().map(|(name, provider)| {
            let texts = [
                (
                    "kind",
                    Some(provider.kind.to_owned()).filter(|kind| *kind != name),
                ),
                ("endpoint", provider.endpoint),
                ("api_version", provider.api_version),
                ("project", provider.project),
                ("region", provider.region),
                ("secret", provider.secret),
            ];
            let mut table = Table::from_iter(
                texts
                    .into_iter()
                    .filter_map(|(key, text)| Some((key, text?))),
            );
            table.extend(provider.allow_http.then_some(("allow_http", true)));
            table.extend(provider.timeout_seconds.map(|it| ("timeout_seconds", it)));
            (name, table.into())
        })
    }
}

/// The kind of provider, and where it is.
fn address(vendor: &'static Vendor, reading: &mut Reading) -> Result<Provider, String> {
    let mut provider = Provider {
        kind: vendor.kind,
        ..Provider::default()
    };
    if let Some(base) = reading.params.text("base_url") {
        reading
            .params
            .fields
            .entry("api_base")
            .or_insert(base.into());
    }
    let usual = format!("{}_API_BASE", vendor.name().to_uppercase());
    let is_needed = vendor.name().starts_with("azure")
        || vendor.kind == COMPATIBLE && vendor.endpoint.is_none();
    let base = reading.setting("api_base", &usual, is_needed.then_some(UNSET_ADDRESS));
    let base = base.map(|it| base_url(&it)).transpose()?;

    provider.endpoint = match (vendor.kind, base) {
        ("azure", Some(base)) if vendor.name() == FOUNDRY => {
            let origin = before_segment(before_segment(&base, "models"), "openai");
            Some(format!("{origin}/openai/v1"))
        }
        ("azure", Some(base)) => {
            let origin = before_segment(&base, "openai");
            // Without a version, the newer paths serve.
            let named = reading.params.text("api_version");
            let version = reading
                .environment
                .resolve(named, "AZURE_API_VERSION")
                .unwrap_or_default();
            provider.api_version = version.filter(|it| it.starts_with("20"));
            Some(
                provider
                    .api_version
                    .as_ref()
                    .map_or(format!("{origin}/openai/v1"), |_| origin.to_owned()),
            )
        }
        ("anthropic", Some(base)) if vendor.name() == FOUNDRY => {
            Some(format!("{}/anthropic", before_segment(&base, "anthropic")))
        }
        ("bedrock", None) => {
            provider.region =
                reading.setting("aws_region_name", "AWS_REGION_NAME", Some("unset-region"));
            None
        }
        ("vertex", None) => {
            provider.project =
                reading.setting("vertex_project", "VERTEXAI_PROJECT", Some("unset-project"));
            provider.region =
                reading.setting("vertex_location", "VERTEXAI_LOCATION", Some("global"));
            None
        }
        ("openai", Some(base)) if base.starts_with("https://api.openai.com") => None,
        ("openai", Some(base)) => {
            provider.kind = COMPATIBLE;
            Some(base)
        }
        ("anthropic", Some(base)) => Some(base.trim_end_matches("/v1").to_owned()),
        ("ollama", Some(base)) => Some(format!("{}/v1", base.trim_end_matches("/v1"))),
        ("gemini" | "cohere" | "bedrock" | "vertex", Some(_)) => {
            return Err("its `api_base` speaks the vendor's own API, and not OpenAI's".into());
        }
        (_, base) => base.or(vendor.endpoint.map(str::to_owned)),
    };
    Ok(provider)
}

/// Without the route, which LiteLLM tolerates at its end.
fn base_url(text: &str) -> Result<String, String> {
    let mut url = Url::parse(text).map_err(|why| format!("its `api_base` is no URL: {why}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err("its `api_base` begins with neither http:// nor https://".into());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("its `api_base` holds a credential".into());
    }
    url.set_query(None);
    url.set_fragment(None);
    let routes = [
        "/",
        "/chat/completions",
        "/embeddings",
        "/messages",
        "/rerank",
    ];
    Ok(routes
        .iter()
        .fold(url.as_str(), |base, route| base.trim_end_matches(route))
        .to_owned())
}

/// A URL up to a segment of its path. A host may begin with the same word.
fn before_segment<'a>(url: &'a str, segment: &str) -> &'a str {
    let mut slashes = url.match_indices('/').skip(2);
    let found = slashes.find(|(at, _)| url.split_at(at + 1).1.split('/').next() == Some(segment));
    found.map_or(url, |(at, _)| url.split_at(at).0)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// LiteLLM wants a key even for a server that takes none.
fn is_placeholder(key: &str) -> bool {
    let key = key.to_lowercase();
    let words = [
        "none",
        "dummy",
        "empty",
        "fake",
        "not-needed",
        "not-required",
        "no-key",
        "unused",
        "ollama",
        "lm-studio",
    ];
    environment::variable(&key).is_none()
        && (key.len() < 4 || words.iter().any(|word| key.contains(word)))
}

/// `base`, or else that with the first free number.
fn unused<T>(base: &str, taken: &[(String, T)]) -> String {
    let numbered = (2..=taken.len() + 1).map(|number| format!("{base}_{number}"));
    let mut names = std::iter::once(base.to_owned()).chain(numbered);
    names
        .find(|name| taken.iter().all(|(known, _)| known != name))
        .unwrap_or_default()
}
