//! `router_settings`, `litellm_settings`, `general_settings` and `guardrails`.

use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Table};

use super::environment::{self, Environment};
use super::models::Model;
use super::section::{Notes, Section};

/// Takes what it can carry from the settings, into the configuration and the models.
pub struct Carrier<'a> {
    pub config: &'a mut DocumentMut,
    pub models: &'a mut [Model],
    pub environment: &'a mut Environment,
    pub notes: &'a mut Notes,
}

impl Carrier<'_> {
    pub fn carry(&mut self, root: &mut Section) {
        let mut router = root.section("router_settings");
        let mut library = root.section("litellm_settings");
        let mut general = root.section("general_settings");

        // The router's own go over the library's.
        for section in [&mut library, &mut router] {
            self.timeouts(section);
            self.fallbacks(section);
        }
        self.aliases([
            library.section("model_alias_map"),
            router.section("model_group_alias"),
        ]);
        router.take("routing_strategy", |it| {
            (it == "simple-shuffle").then_some(())
        });
        if library.flag("drop_params") == Some(true) {
            self.config.insert("drop_params", true.into());
        }
        self.cache(&mut library);
        self.callbacks(&mut library);
        self.guardrails(root.sections("guardrails"));
        if let Some(key) = general.text("master_key") {
            let value = environment::variable(&key)
                .map_or("your `master_key`".into(), |it| format!("${it}"));
            self.notes.ask(format!(
                "set SPIN_VARIABLE_ADMIN_TOKEN to {value}, if that has 16 characters"
            ));
        }

        [router, library, general]
            .into_iter()
            .for_each(|it| it.leave(self.notes));
    }

    fn is_listed(&self, name: &str) -> bool {
        self.models.iter().any(|it| it.name == name)
    }

    fn timeouts(&mut self, section: &mut Section) {
        for key in ["request_timeout", "timeout"] {
            self.config
                .extend(section.count(key).map(|it| ("timeout_seconds", it)));
        }
        for (own, key) in [
            ("failures", "allowed_fails"),
            ("cooldown_seconds", "cooldown_time"),
        ] {
            if let Some(count) = section.count(key) {
                let breaker = self
                    .config
                    .entry("breaker")
                    .or_insert(InlineTable::new().into());
                breaker
                    .as_table_like_mut()
                    .map(|it| it.insert(own, count.into()));
            }
        }
    }

    fn fallbacks(&mut self, section: &mut Section) {
        let mut for_the_rest = section.texts("default_fallbacks");
        let mut path = section.path_of("default_fallbacks");
        for mut entry in section.sections("fallbacks") {
            for name in entry.keys() {
                if name == "*" {
                    (for_the_rest, path) = (entry.texts(&name), entry.path_of(&name));
                } else if self.is_listed(&name) {
                    let others = self.listed_among(entry.texts(&name), &entry.path_of(&name));
                    self.fall_back(|model| model.name == name, &others);
                } else {
                    entry.fields.shift_remove(&name);
                    self.notes
                        .leave_out(entry.path_of(&name), "that is no carried model");
                }
            }
            entry.leave(self.notes);
        }
        let others = self.listed_among(for_the_rest, &path);
        self.fall_back(
            |model| model.fallbacks.is_empty() && model.writes(),
            &others,
        );
    }

    fn listed_among(&mut self, names: Vec<String>, path: &str) -> Vec<String> {
        let (listed, unknown): (Vec<_>, Vec<_>) =
            names.into_iter().partition(|it| self.is_listed(it));
        for name in unknown {
            self.notes.leave_out(
                path,
                format!("`{}` is no carried model", name.escape_debug()),
            );
        }
        listed
    }

    fn fall_back(&mut self, is_meant: impl Fn(&Model) -> bool, others: &[String]) {
        for model in self.models.iter_mut().filter(|it| is_meant(it)) {
            model.fallbacks = others
                .iter()
                .filter(|it| **it != model.name)
                .cloned()
                .collect();
        }
    }

    fn aliases(&mut self, sections: [Section; 2]) {
        let mut aliases = Table::new();
        for section in sections {
            for (alias, target) in &section.fields {
                let target = target.get("model").unwrap_or(target).as_str();
                match target.filter(|it| self.is_listed(it) && !self.is_listed(alias)) {
                    Some(target) => aliases.extend([(alias, target)]),
                    None => self.notes.leave_out(
                        section.path_of(alias),
                        "an alias is a new name for a carried model",
                    ),
                }
            }
        }
        self.config
            .extend((!aliases.is_empty()).then_some(("aliases", aliases)));
    }

    fn cache(&mut self, library: &mut Section) {
        if library.flag("cache") != Some(true) {
            return;
        }
        self.notes
            .ask(r#"give each tenant "cache": {"exact": true}"#);
        let mut params = library.section("cache_params");
        let ttl = params
            .count("ttl")
            .map(|it| InlineTable::from_iter([("ttl_seconds", it)]));
        self.config.extend(ttl.map(|it| ("cache", it)));
        params.leave(self.notes);
    }

    fn callbacks(&mut self, library: &mut Section) {
        for key in ["callbacks", "success_callback", "failure_callback"] {
            for callback in library.texts(key) {
                let why = match callback.as_str() {
                    "prometheus" => {
                        self.notes.ask(
                            "scrape /metrics with the admin token. Its series have Whorl's names",
                        );
                        continue;
                    }
                    "otel" if self.otlp() => continue,
                    "otel" => {
                        "`otel` has no OTLP/HTTP endpoint in the environment: add [otlp]".into()
                    }
                    other => format!(
                        "Whorl does not run `{:.60}`. [otlp] sends traces to any OTLP endpoint",
                        other.escape_debug().to_string()
                    ),
                };
                self.notes.leave_out(library.path_of(key), why);
            }
        }
    }

    /// False if no collector is named.
    fn otlp(&mut self) -> bool {
        let names = ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_ENDPOINT"];
        let endpoint = names.iter().find_map(|name| self.environment.get(name));
        // That port is gRPC's.
        let Some(endpoint) = endpoint.filter(|it| it.starts_with("http") && !it.contains(":4317"))
        else {
            return false;
        };
        let mut table = Table::from_iter([("endpoint", &endpoint)]);
        table.extend(
            endpoint
                .starts_with("http:")
                .then_some(("allow_http", true)),
        );
        self.config.insert("otlp", table.into());
        true
    }

    fn guardrails(&mut self, listed: Vec<Section>) {
        let mut carried = ArrayOfTables::new();
        for mut entry in listed {
            let mut params = entry.section("litellm_params");
            let is_presidio = params.text("guardrail").as_deref() == Some("presidio");
            if !is_presidio || params.flag("default_on") != Some(true) {
                let why = "NOT ENFORCED. Only Presidio with `default_on` has a counterpart: see `guardrails` in the manual";
                self.notes.leave_out(entry.path, why);
                continue;
            }

            let entities = params
                .fields
                .get("pii_entities_config")
                .and_then(Value::as_object);
            let blocks = entities.is_some_and(|it| it.values().any(|action| action == "BLOCK"));
            let action = match params.flag("output_parse_pii") {
                _ if blocks => "block",
                Some(true) => "mask",
                _ => "redact",
            };
            carried.push(Table::from_iter([("kind", "pii"), ("action", action)]));
            self.notes.ask("`pii` finds names and places only with a Presidio server: see `guardrails` in the manual");
            params.leave(self.notes);
        }
        self.config
            .extend((!carried.is_empty()).then_some(("guardrails", carried)));
    }
}
