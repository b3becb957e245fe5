//! Reads the variables once for each instance: the host asks its provider again on every read.

use std::sync::OnceLock;

use whorl_config::{ConfigError, SECRET_VARIABLES, Secret, Secrets};
use whorl_types::settings::Settings;

use crate::bindings::spin::variables::variables;
use crate::bindings::whorl::inference::model_files;

pub struct Variables {
    /// As many as could be read, even when the settings are unusable.
    pub secrets: Secrets,
    pub settings: Result<Settings, ConfigError>,
}

pub async fn load() -> &'static Variables {
    static LOADED: OnceLock<Variables> = OnceLock::new();
    if let Some(loaded) = LOADED.get() {
        return loaded;
    }
    let mut secrets = Secrets::default();
    let mut usable = Ok(());
    for name in SECRET_VARIABLES {
        usable = usable.and(
            read(name)
                .await
                .and_then(|value| secrets.add(name, Secret::new(value))),
        );
    }
    let settings = usable
        .and(read("config").await)
        .and_then(|text| whorl_config::load(&text, &secrets))
        .map(|mut settings| {
            (settings.built_in.embeds, settings.built_in.entails) = model_files::present();
            settings
        });
    LOADED.get_or_init(|| Variables { secrets, settings })
}

async fn read(name: &str) -> Result<String, ConfigError> {
    // The host's error can quote a malformed line of `.env`, secret and all.
    variables::get(name.to_owned()).await.map_err(|_| {
        ConfigError(format!("the host could not read the variable `{name}`: if it comes from .env, run `whorl check`"))
    })
}
