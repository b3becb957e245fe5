//! What is sent to one model's provider, and the most that it can cost.

use serde_json::Value;
use whorl_protocol::prepare::{self, Api, Demand, Prepared};
use whorl_types::calls::{Head, Protocol};
use whorl_types::common::{Amount, BudgetRefusal, Caller, Period, Unit};
use whorl_types::settings::{Model, ProviderKind};
use whorl_types::{Error, Usd};

use crate::{price, transport};

/// The later version refuses a temperature on every model.
const ANTHROPIC_VERSION: &str = "2023-06-01";

/// Lets the provider answer with a model that the operator has not listed.
const ESCAPING_BETA: &str = "server-side-fallback";

/// A call as its client made it.
#[derive(Clone)]
pub struct Request {
    pub protocol: Protocol,
    pub json: Value,
    pub headers: Vec<(String, String)>,
}

pub struct Plan {
    pub model: &'static Model,
    pub prepared: Prepared,
    /// Those that can change the reply.
    pub headers: Vec<(String, String)>,
    traceparent: Option<String>,
    /// The period of the cap for which its output limit was lowered.
    lowered_for: Option<Period>,
}

impl Plan {
    pub fn new(request: Request, model: &'static Model, caller: &Caller) -> Result<Self, Error> {
        let mut prepared = prepare::prepare(request.protocol, request.json, model)?;
        let refuse = |problem: String| Err(Error::InvalidRequest(problem));
        if let Some(tier) = model
            .price
            .as_ref()
            .and_then(|price| price::unpriced_tier(price, &prepared.demand.tiers))
        {
            return refuse(format!(
                "the operator has set no price for `{}` on model `{}`",
                tier.name, model.name
            ));
        }
        if prepared.api != Api::CountTokens {
            hold_to_caps(&mut prepared, model, caller).map_err(Error::InvalidRequest)?;
        }

        let is_anthropic = model.provider.kind == ProviderKind::Anthropic;
        let mut headers = request.headers;
        headers.retain(|(name, _)| {
            prepared.passes_through && name.starts_with("anthropic-") == is_anthropic
        });
        if headers
            .iter()
            .any(|(_, value)| value.contains(ESCAPING_BETA))
        {
            return refuse(format!(
                "the beta `{ESCAPING_BETA}` is refused: it could choose a model outside the operator's list"
            ));
        }
        if is_anthropic && !headers.iter().any(|(name, _)| name == "anthropic-version") {
            headers.push(("anthropic-version".into(), ANTHROPIC_VERSION.into()));
        }
        headers.push(("content-type".into(), "application/json".into()));
        Ok(Self {
            model,
            prepared,
            headers,
            traceparent: caller.traceparent.clone(),
            lowered_for: None,
        })
    }

    pub fn url(&self) -> String {
        let (provider, path) = (&self.model.provider, self.prepared.api.path());
        let endpoint = &provider.endpoint;
        if let Some(version) = &provider.api_version {
            let deployment = &self.model.upstream;
            return format!(
                "{endpoint}/openai/deployments/{deployment}{path}?api-version={version}"
            );
        }

        // These two score under their own API, and imitate OpenAI's at another path.
        match (provider.vendor.as_str(), endpoint.strip_suffix("/v2")) {
            _ if matches!(self.prepared.api, Api::Scoring(_)) => format!("{endpoint}{path}"),
            ("tei", _) => format!("{endpoint}/v1{path}"),
            ("cohere", Some(origin)) => format!("{origin}/compatibility/v1{path}"),
            _ => format!("{endpoint}{path}"),
        }
    }

    pub fn headers_with(&self, key: Option<String>) -> Vec<(String, String)> {
        let credential =
            key.map(|key| transport::credential(self.model.provider.key_header.as_ref(), key));
        let context = self
            .traceparent
            .clone()
            .map(|parent| ("traceparent".into(), parent));
        self.headers
            .iter()
            .cloned()
            .chain(credential)
            .chain(context)
            .collect()
    }

    pub fn bound(&self) -> Amount {
        self.bound_of(&self.prepared.demand)
    }

    fn bound_of(&self, demand: &Demand) -> Amount {
        let allowance = self.allowance();
        let cost = self
            .model
            .price
            .as_ref()
            .map_or(0, |price| price::bound(price, demand, allowance));
        Amount {
            tokens: demand.prompt_bound + demand.output_bound + allowance,
            cost,
        }
    }

    /// Lowers an output limit that the caller has left open to what remains under the cap that has
    /// refused the call, or else as far as it may go. False if it can go no lower.
    pub fn lower_limit(&mut self, refusal: &BudgetRefusal) -> bool {
        let Some(limit) = self.prepared.open_limit.filter(|it| it.tokens > it.least) else {
            return false;
        };
        let remaining = refusal.cap.limit.saturating_sub(refusal.used);
        let fits = |tokens| {
            let bound = self.bound_of(&self.prepared.demand_with_limit(tokens));
            bound.of(refusal.cap.unit) <= remaining
        };

        // A price has tiers and steps, so the highest that fits is searched for.
        let (mut low, mut too_high) = (limit.least, limit.tokens);
        while low + 1 < too_high {
            let middle = low.midpoint(too_high);
            if fits(middle) {
                low = middle;
            } else {
                too_high = middle;
            }
        }
        self.prepared.lower_limit(low);
        self.lowered_for = Some(refusal.cap.period);
        true
    }

    /// Whether its reply may be shorter than the request alone would allow.
    pub fn is_lowered(&self) -> bool {
        self.lowered_for.is_some()
    }

    /// The tokens that are reserved for the parts of the request that have no bound.
    pub fn allowance(&self) -> u64 {
        self.model
            .allowance_tokens
            .filter(|_| self.prepared.demand.unbounded.is_some())
            .map_or(0, u64::from)
    }

    /// `left` is what remains of a run's own cap.
    pub fn fit_under(&self, left: u64) -> Result<(), Error> {
        if self.model.price.is_none() {
            let name = &self.model.name;
            return Err(Error::InvalidRequest(format!(
                "model `{name}` has no price, so it cannot be used under `max_usd`"
            )));
        }
        let (needed, left) = (Usd(self.bound().cost), Usd(left));
        if needed.0 > left.0 {
            return Err(Error::OverCeiling(format!(
                "the next call needs up to ${needed}, and ${left} of `max_usd` is left"
            )));
        }
        Ok(())
    }

    pub fn head(&self) -> Head {
        let lowered = self.lowered_for.zip(self.prepared.open_limit).map(|(period, limit)| {
            let (tokens, period) = (limit.tokens, period.name());
            format!("max_tokens was lowered to {tokens}, to fit what remains of the {period}'s budget")
        });
        Head {
            model: self.model.name.clone(),
            cache_hit: None,
            warnings: self
                .prepared
                .warnings
                .iter()
                .cloned()
                .chain(lowered)
                .collect(),
        }
    }
}

/// Refuses what one of the caller's caps could not hold: work that has no price, or no bound.
fn hold_to_caps(prepared: &mut Prepared, model: &Model, caller: &Caller) -> Result<(), String> {
    let name = &model.name;
    let has_usd_cap = caller.active_caps().any(|cap| cap.unit == Unit::Usd);
    let limits_usd = has_usd_cap || caller.ceiling.is_some();
    match (
        &model.price,
        model
            .price
            .as_ref()
            .and_then(|price| price::missing_price(price, &prepared.demand)),
    ) {
        (None, _) if has_usd_cap => {
            return Err(format!(
                "model `{name}` has no price, so it cannot be used under a cap in USD"
            ));
        }
        (_, Some(key)) if limits_usd => {
            return Err(format!(
                "model `{name}` has no price for `{key}`, so this request cannot be made under a cap in USD"
            ));
        }
        (_, Some(key)) => prepared.warnings.push(format!(
            "the cost may be too low: model `{name}` has no price for `{key}`"
        )),
        (_, None) => {}
    }

    let is_capped = limits_usd || caller.active_caps().next().is_some();
    if let Some(what) = prepared
        .demand
        .unbounded
        .as_ref()
        .filter(|_| is_capped && model.allowance_tokens.is_none())
    {
        return Err(format!(
            "{what} can use any number of tokens, so a tenant with a cap needs `allowance_tokens` on model `{name}`"
        ));
    }

    // The account's default may be dearer, and with no price for such a tier it could not be
    // reserved.
    let has_tiers = matches!(
        model.provider.kind,
        ProviderKind::Openai | ProviderKind::OpenaiResponses
    );
    let prices_them = model
        .price
        .as_ref()
        .is_some_and(|price| price::dearest_tier(price, "service_tier").is_some());
    if limits_usd && has_tiers && !prices_them {
        prepared.ask_for_default_tier();
    }
    Ok(())
}
