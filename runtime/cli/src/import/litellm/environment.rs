//! LiteLLM's references to environment variables.

use super::section::{Notes, Section};

/// The variable that a value stands for. `${NAME}` is for `envsubst`, which many run first.
pub fn variable(value: &str) -> Option<&str> {
    let braced = || {
        value
            .strip_prefix("${")?
            .strip_suffix('}')?
            .split([':', '-'])
            .next()
    };
    value.strip_prefix("os.environ/").or_else(braced)
}

/// The file's `environment_variables`, over those of this process. Keys are never read from it.
pub struct Environment {
    own: Section,
    used: Vec<String>,
}

impl Environment {
    pub fn new(own: Section) -> Self {
        Self {
            own,
            used: Vec::new(),
        }
    }

    pub fn get(&mut self, name: &str) -> Option<String> {
        self.used.push(name.to_owned());
        let own = self.own.fields.get(name).and_then(|it| it.as_str());
        let own = own.filter(|it| variable(it).is_none()).map(str::to_owned);
        own.or_else(|| std::env::var(name).ok())
            .filter(|it| !it.is_empty())
    }

    /// A setting's value, or else that of its usual variable. The error is the variable that was
    /// named and is not set.
    pub fn resolve(
        &mut self,
        given: Option<String>,
        usual: &str,
    ) -> Result<Option<String>, String> {
        match given.as_deref().map(variable) {
            Some(Some(name)) => self.get(name).map(Some).ok_or_else(|| name.to_owned()),
            Some(None) => Ok(given),
            None => Ok(self.get(usual)),
        }
    }

    pub fn leave(mut self, notes: &mut Notes) {
        self.own.fields.retain(|name, _| !self.used.contains(name));
        for name in self.own.keys() {
            notes.leave_out(
                self.own.path_of(&name),
                "Whorl reads only its own variables",
            );
        }
    }
}
