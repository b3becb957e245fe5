//! Finding things in the operator's settings.

use crate::BUILT_IN_EMBEDDER;
use crate::common::{Caller, Checker, Error, Policy};
use crate::settings::{Feature, Model, Settings, ToolServer};

/// What turns texts into vectors.
#[derive(Clone, Copy)]
pub enum Embedder<'a> {
    /// The operator's `embedding_model`.
    Listed(&'a Model),
    /// Whorl's own.
    BuiltIn,
}

impl Embedder<'_> {
    /// The name by which it is called.
    pub fn name(&self) -> &str {
        match self {
            Self::Listed(model) => &model.name,
            Self::BuiltIn => BUILT_IN_EMBEDDER,
        }
    }
}

impl Settings {
    /// The configured one, or else the built-in one if its file is there.
    pub fn embedder(&self) -> Option<Embedder<'_>> {
        match &self.embedding_model {
            Some(name) => self.model(name).ok().map(Embedder::Listed),
            None => self.built_in.embeds.then_some(Embedder::BuiltIn),
        }
    }

    /// As [`Self::embedder`], for a feature that cannot do without.
    pub fn embedder_for(&self, feature: &str) -> Result<Embedder<'_>, Error> {
        self.embedder().ok_or_else(|| {
            Error::InvalidRequest(format!(
                "{feature} needs an `embedding_model` in the configuration, or the built-in model \
                 that `whorl models pull` fetches"
            ))
        })
    }

    /// The model at a provider that a checker asks, if it asks one. Fails if it cannot be had.
    pub fn checking_model(&self, checker: Checker) -> Result<Option<&Model>, Error> {
        let (key, name) = match checker {
            Checker::Lexical => return Ok(None),
            Checker::Nli => ("nli_model", &self.answers.nli_model),
            Checker::Judge => ("judge_model", &self.answers.judge_model),
        };
        match name {
            Some(name) => self.model(name).map(Some),
            None if checker == Checker::Nli && self.built_in.entails => Ok(None),
            None => Err(Error::InvalidRequest(format!(
                "this `checker` needs `{key}` under [answers] in the configuration"
            ))),
        }
    }

    /// The policy of a caller's answers that name none.
    pub fn policy_of(&self, caller: &Caller) -> Policy {
        let own = caller.answers.as_ref().and_then(|it| it.policy);
        own.unwrap_or(self.answers.policy)
    }

    /// Whether a name means the built-in embedding model. A listed model or an alias hides that.
    pub fn names_built_in_embedder(&self, name: &str) -> bool {
        name == BUILT_IN_EMBEDDER && self.model(name).is_err()
    }

    /// A server that this tenant's agents may call. One that they may not is as unknown as any
    /// other name.
    pub fn tool_server(&self, name: &str, tenant: Option<&str>) -> Result<&ToolServer, Error> {
        let is_open = |server: &&ToolServer| {
            server
                .tenants
                .as_ref()
                .zip(tenant)
                .is_none_or(|(allowed, tenant)| allowed.iter().any(|it| it == tenant))
        };
        let found = self
            .tools
            .iter()
            .find(|server| server.name == name)
            .filter(is_open);
        found.ok_or_else(|| {
            Error::InvalidRequest(format!(
                "the operator has declared no tool `{name:.100}` for this tenant"
            ))
        })
    }

    /// Every URL that Whorl may call.
    pub fn endpoints(&self) -> impl Iterator<Item = &String> {
        let providers = self.models.iter().map(|model| &model.provider.endpoint);
        providers
            .chain(self.tools.iter().map(|tool| &tool.url))
            .chain(self.webhook.iter().map(|it| &it.url))
            .chain(self.otlp.iter().map(|it| &it.url))
    }

    /// The model of this name or alias, if it is on the operator's list. Of a pool, it is a
    /// deployment of the main `upstream`.
    pub fn model(&self, name: &str) -> Result<&Model, Error> {
        let real = self
            .aliases
            .iter()
            .find(|(alias, _)| alias == name)
            .map_or(name, |(_, real)| real);
        let listed = self.models.iter().find(|model| model.name == real);
        listed.ok_or_else(|| Error::UnknownModel(name.to_owned()))
    }

    /// As [`Self::model`], if the caller may name it.
    pub fn model_for(&self, caller: &Caller, name: &str) -> Result<&Model, Error> {
        let model = self.model(name)?;
        if caller.may_name(model) {
            return Ok(model);
        }
        Err(Error::Forbidden(format!(
            "model `{name}` is not among this key's or its tenant's `models`: see GET /v1/models"
        )))
    }

    /// Every deployment of a listed model.
    pub fn deployments<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = &'a Model> {
        self.models.iter().filter(|it| it.name == model.name)
    }
}

impl Caller {
    /// Whether its tenant's and its key's `models` both have this one.
    pub fn may_name(&self, model: &Model) -> bool {
        self.models
            .as_ref()
            .is_none_or(|names| names.contains(&model.name))
    }
}

impl Model {
    /// Whether the model can do this.
    pub fn has(&self, feature: Feature) -> bool {
        !self.lacks.contains(&feature)
    }
}
