//! A model: the operator's table over what the catalogue knows of it.

use std::cmp::Reverse;
use std::num::NonZeroU32;

use whorl_types::EXTRACTIVE;
use whorl_types::settings::{Feature, Model};

use crate::catalogue::{KnownModel, Vendor};
use crate::error::ConfigError;
use crate::file::Deployment;
use crate::providers::Resolved;
use crate::{catalogue, file, imported};

const MAX_OUTPUT_TOKENS: u32 = 4096;

/// The dearest image that any vendor is known to bill.
const IMAGE_TOKENS: u32 = 48_200;

/// The operator's table of one model.
pub(crate) struct Table<'a> {
    pub name: &'a str,
    pub entry: &'a file::Model,
    pub file: &'a file::File,
}

impl Table<'_> {
    /// Its deployments. Those of the main `upstream`, which is the heaviest one's, come first.
    pub fn resolve(&self, providers: &[Resolved]) -> Result<Vec<Model>, ConfigError> {
        self.check_names()?;
        let mut pool: Vec<Model> = Vec::new();
        for (key, deployment) in self.deployments()? {
            let model = self.deploy(&key, deployment, providers)?;
            let is_same = |it: &Model| {
                (&it.provider.name, &it.upstream) == (&model.provider.name, &model.upstream)
            };
            if pool.iter().any(is_same) {
                return Err(self.error(&key, "this deployment is listed twice"));
            }
            pool.push(model);
        }

        let heaviest = pool.iter().min_by_key(|it| Reverse(it.weight));
        let Some(main) = heaviest.filter(|it| it.weight > 0) else {
            return Err(self.error(".deployments", "one of them needs a `weight` above 0"));
        };
        let main = main.upstream.clone();
        pool.sort_by_key(|it| it.upstream != main);
        Ok(pool)
    }

    fn error(&self, field: &str, problem: &str) -> ConfigError {
        ConfigError::at_key(&format!("models.{}{field}", self.name), problem)
    }

    fn check_names(&self) -> Result<(), ConfigError> {
        let Self { name, entry, file } = *self;
        check_model_name(name).map_err(|problem| self.error("", problem))?;
        let is_other_model = |other: &str| other != name && file.models.contains_key(other);
        match entry.fallbacks.iter().find(|other| !is_other_model(other)) {
            Some(wrong) => Err(self.error(
                ".fallbacks",
                &format!("`{wrong}` is not another listed model"),
            )),
            None => Ok(()),
        }
    }

    /// Each with the key that it stands under.
    fn deployments(&self) -> Result<Vec<(String, Deployment)>, ConfigError> {
        match (&self.entry.provider, self.entry.deployments.as_slice()) {
            (Some(provider), []) => {
                let only = Deployment {
                    provider: provider.clone(),
                    upstream: None,
                    weight: None,
                    price: None,
                };
                Ok(vec![(String::new(), only)])
            }
            (None, listed @ [_, ..]) => Ok((0..)
                .map(|at| format!(".deployments[{at}]"))
                .zip(listed.to_vec())
                .collect()),
            _ => Err(self.error("", "it needs either `provider` or `deployments`")),
        }
    }

    fn deploy(
        &self,
        key: &str,
        deployment: Deployment,
        providers: &[Resolved],
    ) -> Result<Model, ConfigError> {
        let Self { name, entry, file } = *self;
        let named = &deployment.provider;
        let Some(at) = providers.iter().find(|it| it.provider.name == *named) else {
            let problem = format!("there is no [providers.{named}] table");
            return Err(self.error(&format!("{key}.provider"), &problem));
        };
        let upstream = deployment.upstream.as_ref().or(entry.upstream.as_ref());
        let upstream = upstream.map_or(name, String::as_str);
        let upstream = at
            .vendor
            .aliases
            .get(upstream)
            .map_or(upstream, String::as_str);

        // The table of known models has the makers' own prices, which say nothing of a reseller's.
        let (maker, known) = catalogue::model(upstream).unzip();
        let from_maker = known.filter(|_| maker == Some(&at.provider.vendor));
        let imported = match from_maker {
            Some(_) => None,
            None => imported::model(&at.provider.vendor, upstream),
        };
        let listed = from_maker
            .map(|it| &it.price)
            .or(imported.as_ref().map(|it| &it.price));
        let is_given = deployment.price.is_some() || entry.price.is_some();
        let price = deployment
            .price
            .unwrap_or_default()
            .over(entry.price.clone().unwrap_or_default())
            .over(listed.cloned().unwrap_or_default())
            .resolve();
        if is_given && price.is_none() {
            return Err(self.error(&format!("{key}.price"), "it needs `input`"));
        }

        let own = |tokens: Option<NonZeroU32>| tokens.map(NonZeroU32::get);
        let most_output = imported.as_ref().and_then(|it| it.output_tokens);
        let usual_output = own(file.max_output_tokens)
            .unwrap_or(MAX_OUTPUT_TOKENS)
            .min(most_output.unwrap_or(u32::MAX));
        let added_fields = entry.allow_fields.iter().map(|name| &name.0);
        Ok(Model {
            name: name.to_owned(),
            weight: deployment.weight.unwrap_or(1),
            provider: at.serving(upstream),
            upstream: upstream.to_owned(),
            price,
            max_output_tokens: own(entry.max_output_tokens).unwrap_or(usual_output),
            context_tokens: own(entry.context_tokens)
                .or(imported.and_then(|it| it.context_tokens))
                .or(known.and_then(|it| it.context_tokens)),
            image_tokens: own(entry.image_tokens)
                .or(known.and_then(|it| it.image_tokens))
                .or(at.vendor.image_tokens)
                .unwrap_or(IMAGE_TOKENS),
            allowance_tokens: own(entry.allowance_tokens),
            lacks: match &entry.lacks {
                Some(own) => own.iter().map(|lack| lack.0).collect(),
                None => usual_lacks(at.vendor, known, upstream),
            },
            drop_params: entry.drop_params.unwrap_or(file.drop_params),
            allow_fields: at
                .allow_fields
                .iter()
                .chain(added_fields)
                .cloned()
                .collect(),
            fallbacks: entry.fallbacks.clone(),
        })
    }
}

fn usual_lacks(vendor: &Vendor, known: Option<&KnownModel>, upstream: &str) -> Vec<Feature> {
    let of_model = match known {
        Some(known) => known.lacks.iter().map(|lack| lack.0).collect(),
        None => catalogue::lacks_by_name(upstream),
    };
    vendor
        .lacks
        .iter()
        .map(|lack| lack.0)
        .chain(of_model)
        .collect()
}

/// A name is sent back in a header, so it must arrive there unchanged.
pub fn check_model_name(name: &str) -> Result<(), &'static str> {
    let is_printable = name.bytes().all(|b| b.is_ascii_graphic() || b == b' ');
    if name == EXTRACTIVE {
        Err("the name `extractive` belongs to the built-in model")
    } else if name.is_empty() || name.trim() != name || !is_printable {
        Err("a model's name is printable ASCII, with no space at either end")
    } else {
        Ok(())
    }
}
