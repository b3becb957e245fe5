//! `model_list`: the entries of one `model_name` are the deployments of one model.

use serde_json::{Map, Value};
use toml_edit::{Array, InlineTable, Item, Table};

use super::environment::Environment;
use super::providers::{Providers, Reading};
use super::section::{Notes, Section};
use super::upstream;
use crate::import::{number, price_table};

/// A call that names no limit reserves the whole of it.
const MOST_OUTPUT_TOKENS: i64 = 32_768;

/// What LiteLLM shares calls by: the first of these that a model's deployments have.
const SHARES: [&str; 3] = ["weight", "rpm", "tpm"];

struct Deployment {
    provider: String,
    upstream: String,
    shares: [Option<f64>; 3],
    /// A higher one serves only when the lower ones fail.
    order: u64,
    price: Option<InlineTable>,
    context_tokens: Option<i64>,
    output_tokens: Option<i64>,
    drop_params: Option<bool>,
    allow_fields: Vec<String>,
    writes: bool,
}

pub struct Model {
    pub name: String,
    pub fallbacks: Vec<String>,
    deployments: Vec<Deployment>,
}

/// The models so far, and all that reading the next one needs.
pub struct Models<'a> {
    pub listed: Vec<Model>,
    pub providers: Providers,
    /// `credential_list`, by name.
    pub credentials: Vec<(String, Map<String, Value>)>,
    pub environment: &'a mut Environment,
    pub notes: &'a mut Notes,
}

impl Models<'_> {
    pub fn add(&mut self, mut entry: Section) {
        let name = match self.environment.resolve(entry.text("model_name"), "") {
            Ok(name) => name.unwrap_or_default(),
            Err(variable) => {
                let why = format!("its `model_name` is in {variable}, which is not set here");
                return self.notes.leave_out(entry.path, why);
            }
        };
        let whole = format!("{} ({})", entry.path, name.escape_debug());
        let deployment = match check_name(&name).and_then(|()| self.deployment(entry)) {
            Ok(deployment) => deployment,
            Err(why) => return self.notes.leave_out(whole, why),
        };

        let Some(model) = self.listed.iter_mut().find(|it| it.name == name) else {
            let deployments = vec![deployment];
            return self.listed.push(Model {
                name,
                fallbacks: Vec::new(),
                deployments,
            });
        };
        let is_same = |it: &Deployment| {
            it.provider == deployment.provider && it.upstream == deployment.upstream
        };
        if model.deployments.iter().any(is_same) {
            self.notes
                .leave_out(whole, "it repeats an earlier deployment");
        } else {
            model.deployments.push(deployment);
        }
    }

    fn deployment(&mut self, mut entry: Section) -> Result<Deployment, String> {
        let (mut params, mut info) = (entry.section("litellm_params"), entry.section("model_info"));
        if let Some(name) = params.text("litellm_credential_name") {
            let found = self.credentials.iter().find(|(known, _)| *known == name);
            let (_, values) = found.ok_or("its credential is not in `credential_list`")?;
            for (key, value) in values {
                params.fields.entry(key).or_insert(value.clone());
            }
        }
        let mode = info.text("mode");
        if mode.as_deref().is_some_and(|it| {
            ![
                "chat",
                "completion",
                "responses",
                "embedding",
                "rerank",
                "moderation",
            ]
            .contains(&it)
        }) {
            return Err(upstream::NO_ROUTE.into());
        }

        let model = self.environment.resolve(params.text("model"), "");
        let model =
            model.map_err(|name| format!("its `model` is in {name}, which is not set here"))?;
        let (vendor, upstream) = upstream::of(
            &model.ok_or("it has no `litellm_params.model`")?,
            params.text("custom_llm_provider").as_deref(),
            params.fields.contains_key("api_base"),
        )?;
        let reading = Reading {
            params: &mut params,
            environment: self.environment,
            notes: self.notes,
        };
        let provider = self.providers.add(vendor, reading)?;

        // An Azure deployment's name need not be its model's.
        let base = info.text("base_model");
        let base = base
            .as_deref()
            .map(|it| it.rsplit('/').next().unwrap_or(it));
        let known = whorl_config::imported_entry(
            self.providers.kind_of(&provider),
            base.unwrap_or(&upstream),
        );
        let known = known.and_then(|it| {
            it.parse::<toml_edit::Value>()
                .ok()?
                .as_inline_table()
                .cloned()
        });
        let known = |key| known.as_ref()?.get(key);
        let of_base = base.and_then(|_| known("price")?.as_inline_table().cloned());

        let mut price = own_price([&mut info, &mut params]).or(of_base);
        if price.is_none() && self.providers.is_local(&provider) {
            price = Some(InlineTable::from_iter([("input", 0)]));
            self.notes.ask(format!(
                "`{provider}` takes no key, so its models are priced at 0. If its calls cost you money, change that"
            ));
        }

        let is_scorer = ["embed", "rerank", "moderation", "bge-"]
            .iter()
            .any(|it| upstream.contains(it));
        let deployment = Deployment {
            shares: SHARES.map(|key| {
                params
                    .fields
                    .get(key)
                    .or(entry.fields.get(key))
                    .and_then(number::read)
            }),
            order: params.take("order", Value::as_u64).unwrap_or(0),
            price,
            context_tokens: info.count("max_input_tokens"),
            output_tokens: [params.count("max_tokens"), info.count("max_output_tokens")]
                .into_iter()
                .flatten()
                .min()
                .or_else(|| {
                    Some(
                        known("output_tokens")?
                            .as_integer()?
                            .min(MOST_OUTPUT_TOKENS),
                    )
                }),
            drop_params: params.flag("drop_params"),
            allow_fields: params.texts("allowed_openai_params"),
            writes: mode.map_or(!is_scorer, |it| {
                !["embedding", "rerank", "moderation"].contains(&it.as_str())
            }),
            provider,
            upstream,
        };
        params.take("weight", number::read);
        [entry, params, info]
            .into_iter()
            .for_each(|it| it.leave(self.notes));
        Ok(deployment)
    }
}

fn check_name(name: &str) -> Result<(), String> {
    match name {
        "" => Err("it has no `model_name`".into()),
        _ if name.contains('*') => {
            Err("a wildcard names no model: list those that tenants may use".into())
        }
        _ => Ok(whorl_config::check_model_name(name)?),
    }
}

/// The later section wins.
fn own_price(sections: [&mut Section; 2]) -> Option<InlineTable> {
    let given = sections.iter().flat_map(|it| it.fields.clone());
    let price = price_table::price(
        &given
            .filter(|(key, _)| price_table::is_price_key(key))
            .collect(),
    )?;
    for section in sections {
        section
            .fields
            .retain(|key, _| !price_table::is_price_key(key));
    }
    Some(price)
}

impl Model {
    /// Whether it writes text, and so could be the default.
    pub fn writes(&self) -> bool {
        self.deployments.iter().all(|it| it.writes)
    }

    pub fn into_table(self) -> (String, Item) {
        let pool = &self.deployments;
        let mut table = match pool.as_slice() {
            [only] => self.keys_of(only, None).into_table(),
            _ => {
                let keys = pool
                    .iter()
                    .zip(weights(pool))
                    .map(|(it, weight)| self.keys_of(it, Some(weight)));
                let mut listed = Array::from_iter(keys);
                listed
                    .iter_mut()
                    .for_each(|it| it.decor_mut().set_prefix("\n  "));
                listed.set_trailing_comma(true);
                listed.set_trailing("\n");
                Table::from_iter([("deployments", listed)])
            }
        };

        let least = |tokens: fn(&Deployment) -> Option<i64>| pool.iter().filter_map(tokens).min();
        table.extend(least(|it| it.output_tokens).map(|it| ("max_output_tokens", it)));
        // It bounds a reservation, so it is given only where each deployment has one.
        let contexts: Option<Vec<_>> = pool
            .iter()
            .map(|it| it.context_tokens.filter(|_| it.writes))
            .collect();
        table.extend(
            contexts
                .into_iter()
                .flatten()
                .max()
                .map(|it| ("context_tokens", it)),
        );
        table.extend(
            pool.iter()
                .find_map(|it| it.drop_params)
                .map(|it| ("drop_params", it)),
        );

        let mut allowed: Vec<_> = pool.iter().flat_map(|it| it.allow_fields.clone()).collect();
        allowed.sort();
        allowed.dedup();
        for (key, names) in [("allow_fields", allowed), ("fallbacks", self.fallbacks)] {
            table.extend((!names.is_empty()).then(|| (key, Array::from_iter(names))));
        }
        (self.name, table.into())
    }

    fn keys_of(&self, deployment: &Deployment, weight: Option<i64>) -> InlineTable {
        let mut keys = InlineTable::from_iter([("provider", &deployment.provider)]);
        keys.extend(
            (deployment.upstream != self.name).then_some(("upstream", &deployment.upstream)),
        );
        keys.extend(weight.filter(|it| *it != 1).map(|it| ("weight", it)));
        keys.extend(deployment.price.clone().map(|it| ("price", it)));
        keys
    }
}

fn weights(pool: &[Deployment]) -> Vec<i64> {
    let first_order = pool.iter().map(|it| it.order).min();
    let is_active = |it: &Deployment| Some(it.order) == first_order;
    let share = |it: &Deployment, at: usize| {
        it.shares
            .get(at)
            .copied()
            .flatten()
            .filter(|_| is_active(it))
    };
    let column = (0..SHARES.len()).find(|at| {
        pool.iter()
            .any(|it| share(it, *at).is_some_and(|it| it > 0.0))
    });
    let given = |it: &Deployment| column.and_then(|at| share(it, at));

    // Weights are whole numbers, and one that is not given is the least that is.
    let scale = if pool.iter().filter_map(given).all(|it| it.fract() == 0.0) {
        1.0
    } else {
        100.0
    };
    let least = pool
        .iter()
        .filter_map(given)
        .filter(|it| *it > 0.0)
        .reduce(f64::min)
        .unwrap_or(1.0);
    let weight = |it: &Deployment| match is_active(it) {
        true => (given(it).unwrap_or(least) * scale)
            .ceil()
            .clamp(0.0, u32::MAX.into()) as i64,
        false => 0,
    };
    pool.iter().map(weight).collect()
}
