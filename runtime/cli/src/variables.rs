//! The app's variables, gathered as Spin would: the environment first, then `.env`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use whorl_config::{SECRET_VARIABLES, Secret, Secrets};
use whorl_types::settings::Settings;

use crate::text_file;

const USUAL_CONFIG: &str = "whorl.toml";

#[derive(clap::Args)]
pub struct ConfigOption {
    /// The configuration [default: SPIN_VARIABLE_CONFIG, else whorl.toml if it exists]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

/// The variables that are set, by their names in the manifest.
pub struct Variables {
    values: HashMap<&'static str, Secret>,
    config_file: Option<PathBuf>,
}

impl Variables {
    pub fn from_environment() -> Result<Self> {
        Self::gather(Path::new(""), |name| std::env::var(name).ok())
    }

    /// From that folder's `.env` alone.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        Self::gather(folder, |_| None)
    }

    fn gather(folder: &Path, environment: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let mut file = whorl_env_file::read(&folder.join(whorl_env_file::NAME))?;
        let mut values = HashMap::new();
        for name in SECRET_VARIABLES.into_iter().chain(["config"]) {
            let outer_name = whorl_env_file::variable(name);
            let value = environment(&outer_name).or_else(|| file.remove(&outer_name));
            values.extend(value.map(|value| (name, Secret::new(value))));
        }
        Ok(Self {
            values,
            config_file: None,
        })
    }

    pub fn with_config(mut self, option: &ConfigOption) -> Result<Self> {
        let usual = || {
            Some(PathBuf::from(USUAL_CONFIG))
                .filter(|path| self.get("config").is_none() && path.exists())
        };
        if let Some(path) = option.config.clone().or_else(usual) {
            let text = text_file::read(&path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            self.values.insert("config", Secret::new(text));
            self.config_file = Some(path);
        }
        Ok(self)
    }

    /// Whether it is given at all. An operator turns a secret off by giving it empty.
    pub fn mentions(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values
            .get(name)
            .map(Secret::expose)
            .filter(|value| !value.trim().is_empty())
    }

    pub fn all(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.values
            .iter()
            .map(|(name, value)| (*name, value.expose()))
    }

    /// Runs the app's own checks.
    pub fn settings(&self) -> Result<Settings> {
        self.settings_with(Secrets::default())
    }

    pub fn settings_with(&self, mut secrets: Secrets) -> Result<Settings> {
        for (name, value) in self
            .values
            .iter()
            .filter(|(name, _)| SECRET_VARIABLES.contains(name))
        {
            secrets.add(name, value.clone())?;
        }
        let settings = whorl_config::load(self.get("config").unwrap_or_default(), &secrets);
        let settings = settings.with_context(|| self.config_source())?;
        for (at, guardrail) in settings.guardrails.iter().enumerate() {
            whorl_guardrails::Rule::compile(guardrail).map_err(|problem| {
                anyhow!(
                    "{}: configuration key `guardrails[{at}]`: {problem}",
                    self.config_source()
                )
            })?;
        }
        Ok(settings)
    }

    pub fn config_source(&self) -> String {
        match (&self.config_file, self.get("config")) {
            (Some(path), _) => path.display().to_string(),
            (None, Some(_)) => whorl_env_file::variable("config"),
            (None, None) => "the default configuration".into(),
        }
    }
}
