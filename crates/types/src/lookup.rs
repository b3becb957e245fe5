//! Finding things in the operator's settings.

use crate::common::Error;
use crate::settings::{Feature, Model, Settings, ToolServer};

impl Settings {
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
    }

    /// The model of this name or alias, if it is on the operator's list.
    pub fn model(&self, name: &str) -> Result<&Model, Error> {
        let real = self
            .aliases
            .iter()
            .find(|(alias, _)| alias == name)
            .map_or(name, |(_, real)| real);
        let listed = self.models.iter().find(|model| model.name == real);
        listed.ok_or_else(|| Error::UnknownModel(name.to_owned()))
    }
}

impl Model {
    /// Whether the model can do this.
    pub fn has(&self, feature: Feature) -> bool {
        !self.lacks.contains(&feature)
    }
}
