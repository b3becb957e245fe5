//! Which version of a prompt a call wants.

use std::hash::Hasher;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use crate::checks::check_name;
use crate::invalid::{Invalid, Result, require};
use crate::json::{Values, name_or_definition};
use crate::variables::as_text;

const MOST_ARMS: usize = 16;

/// A prompt by name, with the values of its variables. With no `version`, `label` or `experiment`
/// it means the latest version.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Reference {
    /// The prompt's name, which OpenAI's Responses calls `id`.
    #[serde(alias = "id")]
    pub name: String,
    /// The version with this number.
    #[serde(
        default,
        deserialize_with = "version",
        skip_serializing_if = "Option::is_none"
    )]
    pub version: Option<u32>,
    /// The version that has this label now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The version of the arm that `unit` falls into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub experiment: Option<Vec<Arm>>,
    /// What an experiment keeps in one arm, such as an end user's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// What to fill the template with.
    #[serde(default, skip_serializing_if = "Values::is_empty")]
    pub variables: Values,
}

/// One of the versions that an experiment compares.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    /// Its name in traces and usage. By default that is its label, or `v` and its version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The version with this number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// The version that has this label now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Its share of the units, out of the sum of all weights.
    pub weight: u32,
}

/// A reference in either of the forms that a field `prompt` takes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum WrittenReference {
    /// `name`, `name@3` or `name@production`.
    Short(String),
    /// An object.
    Full(Reference),
}

/// How to find one version of a prompt.
#[derive(Debug, PartialEq)]
pub enum Pin {
    /// The one with the highest number.
    Latest,
    /// The one with this number.
    Version(u32),
    /// The one that has this label.
    Label(String),
}

impl WrittenReference {
    /// The reference, whichever way it is written.
    pub fn expand(self) -> Reference {
        let short = match self {
            Self::Full(reference) => return reference,
            Self::Short(short) => short,
        };
        let Some((name, pin)) = short.split_once('@') else {
            return Reference {
                name: short,
                ..Reference::default()
            };
        };

        let named = Reference {
            name: name.to_owned(),
            ..Reference::default()
        };
        match pin.parse() {
            Ok(number) => Reference {
                version: Some(number),
                ..named
            },
            Err(_) => Reference {
                label: Some(pin.to_owned()),
                ..named
            },
        }
    }
}

impl<'de> Deserialize<'de> for WrittenReference {
    fn deserialize<D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        name_or_definition(field, Self::Short, Self::Full)
    }
}

/// OpenAI's SDKs send a version as a string.
fn version<'de, D: Deserializer<'de>>(field: D) -> Result<Option<u32>, D::Error> {
    let given = Option::<Value>::deserialize(field)?.map(|it| as_text(&it).parse());
    given
        .transpose()
        .map_err(|_| de::Error::custom("expected the number of a version"))
}

impl Reference {
    /// Checks all but the unit, which a stored definition gets only with each run.
    pub(crate) fn check(&self) -> Result<()> {
        check_name("a prompt's name", &self.name)?;
        let pin = Pin::of(self.version, self.label.as_deref())?;
        let Some(arms) = &self.experiment else {
            return Ok(());
        };

        require!(
            pin == Pin::Latest,
            "a pinned `version` or `label` cannot go with an `experiment`"
        );
        require!(
            arms.len() <= MOST_ARMS,
            "an `experiment` has up to {MOST_ARMS} arms"
        );
        require!(
            arms.iter().any(|arm| arm.weight > 0),
            "the weights of the `experiment` sum to zero"
        );

        let mut names = Vec::new();
        for arm in arms {
            let name = arm.name();
            require!(
                arm.pin()? != Pin::Latest,
                "each arm needs a `version` or a `label`"
            );
            check_name("an arm's name", &name)?;
            require!(!names.contains(&name), "two arms are named `{name}`");
            names.push(name);
        }
        Ok(())
    }

    /// The version that this call gets, with the name of its arm if it is in an experiment.
    pub fn choose(&self) -> Result<(Pin, Option<String>)> {
        self.check()?;
        let Some(arms) = &self.experiment else {
            return Ok((Pin::of(self.version, self.label.as_deref())?, None));
        };
        let unit = self.unit.as_deref().unwrap_or_default();
        require!(
            !unit.is_empty(),
            "an `experiment` needs a `unit`, such as the end user's id"
        );

        // The arms lie end to end on a line, each as long as its weight.
        let length: u64 = arms.iter().map(|arm| u64::from(arm.weight)).sum();
        let point = bucket(&self.name, unit) % length;
        let mut end = 0;
        for arm in arms {
            end += u64::from(arm.weight);
            if point < end {
                return Ok((arm.pin()?, Some(arm.name())));
            }
        }
        Err(Invalid("the `experiment` has no arm for this unit".into()))
    }
}

/// 64-bit FNV-1a, with its halves folded together: its lowest bit alone is a parity, the same for
/// every prompt.
fn bucket(name: &str, unit: &str) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(format!("{name}:{unit}").as_bytes());
    let hash = hasher.finish();
    (hash >> 32) ^ (hash & 0xffff_ffff)
}

impl Arm {
    fn name(&self) -> String {
        let given = self.name.as_ref().or(self.label.as_ref());
        given
            .cloned()
            .unwrap_or_else(|| format!("v{}", self.version.unwrap_or(0)))
    }

    fn pin(&self) -> Result<Pin> {
        Pin::of(self.version, self.label.as_deref())
    }
}

impl Pin {
    fn of(version: Option<u32>, label: Option<&str>) -> Result<Self> {
        match (version, label) {
            (Some(_), Some(_)) => Err(Invalid("give either `version` or `label`".into())),
            (Some(version), None) => Ok(Self::Version(version)),
            (None, None | Some("latest")) => Ok(Self::Latest),
            (None, Some(label)) => {
                check_name("a label", label)?;
                Ok(Self::Label(label.to_owned()))
            }
        }
    }
}
