//! YAML as people write it, in bounded memory.

use std::fmt;

use serde::Deserialize;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};
use serde_json::Value;
use serde_norway::{Error, Value as Yaml};

use crate::{Invalid, Result};

/// With each alias counted as what it stands for.
const MOST_BYTES: usize = 16 << 20;
/// What a value counts for, beside its text.
const BYTES_A_VALUE: usize = 64;
const LONGEST_MERGE: usize = 16;
/// The parser reads a whole document before it refuses deep nesting, and looks at every open bracket for each token.
const MOST_OPEN_BRACKETS: usize = 1000;

/// Straight into its type where it can be, so that `4.90` or `007` stays as it was typed where text is wanted.
pub fn read<T: DeserializeOwned>(text: &[u8]) -> Result<T, Error> {
    if most_open_brackets(text) > MOST_OPEN_BRACKETS {
        return Err(de::Error::custom(format!("it has over {MOST_OPEN_BRACKETS} brackets open at once")));
    }
    let (documents, mut weight, mut filled) = (|| serde_norway::Deserializer::from_slice(text), 0, Vec::new());
    let weighed = documents().try_for_each(|document| Scales(&mut weight).deserialize(document));
    weighed.map_err(|error| with_pasted_cause(error, text))?;
    for (whole, document) in documents().zip(documents()) {
        // Only YAML's own values refuse every key that is given twice, and follow merge keys.
        filled.extend(Some((Yaml::deserialize(whole)?, document)).filter(|(whole, _)| !whole.is_null()));
    }
    match filled.pop() {
        _ if !filled.is_empty() => Err(de::Error::custom("it holds several documents, with `---` between them")),
        Some((whole @ Yaml::Mapping(_), document)) => {
            let merged = merge(&whole)?;
            if merged == whole {
                return T::deserialize(document);
            }
            let hint = "in a file with `<<`, a number that is meant as text needs quotes";
            T::deserialize(merged).map_err(|error| de::Error::custom(format!("{error} ({hint})")))
        }
        _ => Err(de::Error::custom("it is empty, or holds no `key: value` lines")),
    }
}

/// What pasting leaves in a file, and the parser's own words do not name.
fn with_pasted_cause(error: Error, text: &[u8]) -> Error {
    let cause = |(number, line): (usize, &str)| match line {
        _ if line.starts_with("```") => Some(format!("line {number} is a Markdown fence")),
        _ if line.starts_with('\u{a0}') || line.contains(":\u{a0}") => {
            Some(format!("line {number} has a no-break space where a plain one is needed"))
        }
        _ => None,
    };
    match (1..).zip(String::from_utf8_lossy(text).lines()).find_map(cause) {
        Some(cause) => de::Error::custom(format!("{error} ({cause})")),
        None => error,
    }
}

fn most_open_brackets(text: &[u8]) -> usize {
    let open = text.iter().scan(0_usize, |open, byte| {
        *open = open.saturating_add_signed(isize::from(b"[{".contains(byte)) - isize::from(b"]}".contains(byte)));
        Some(*open)
    });
    open.max().unwrap_or(0)
}

/// What is merged in may have a merge key of its own.
fn merge(document: &Yaml) -> Result<Yaml, Error> {
    let mut merged = document.clone();
    for _ in 0..=LONGEST_MERGE {
        let before = merged.clone();
        merged.apply_merge()?;
        if merged == before {
            return Ok(merged);
        }
    }
    Err(de::Error::custom(format!("it has a chain of over {LONGEST_MERGE} merge keys")))
}

pub fn to_json(text: &[u8]) -> Result<Value> {
    let invalid = |error: &dyn fmt::Display| Invalid(format!("it is not valid YAML: {error}"));
    serde_json::to_value(read::<Yaml>(text).map_err(|error| invalid(&error))?).map_err(|error| invalid(&error))
}

/// Adds up what a document would take in memory, and keeps none of it.
struct Scales<'a>(&'a mut usize);

impl Scales<'_> {
    fn add<E: de::Error>(&mut self, bytes: usize) -> Result<(), E> {
        *self.0 += bytes;
        let fits = (*self.0 <= MOST_BYTES).then_some(());
        fits.ok_or_else(|| E::custom("with any aliases written out, it takes over 16 MiB"))
    }
}

impl<'de> DeserializeSeed<'de> for Scales<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(mut self, value: D) -> Result<(), D::Error> {
        self.add(BYTES_A_VALUE)?;
        value.deserialize_any(self)
    }
}

macro_rules! weightless {
    ($($visit:ident($($type:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $type)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Scales<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    weightless!(visit_none(), visit_unit(), visit_bool(bool), visit_f64(f64));
    weightless!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_str<E: de::Error>(mut self, text: &str) -> Result<(), E> {
        self.add(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Scales(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while fields.next_key_seed(Scales(self.0))?.is_some() {
            fields.next_value_seed(Scales(self.0))?;
        }
        Ok(())
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant_seed(Scales(self.0))?.1.newtype_variant_seed(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn aliases_and_merge_keys_are_followed() {
        let merged = to_json(b"a: &a {x: 1, y: [true, ~, 0.5]}\nb: &b {<<: *a, x: -2}\nc: {<<: *b}").unwrap();
        assert_eq!(merged["c"], merged["b"]);
        assert_eq!(merged["b"], json!({"x": -2, "y": [true, null, 0.5]}));
    }

    #[test]
    fn a_marker_before_or_after_the_one_document_changes_nothing() {
        for text in ["---\na: 1\n", "a: 1\n---\n", "a: 1\n...\n", "---\n# Notes\n---\na: 1"] {
            assert_eq!(to_json(text.as_bytes()), Ok(json!({"a": 1})), "{text}");
        }
        assert!(to_json(b"a: 1\n---\nb: 2").unwrap_err().0.contains("several documents"));
        assert!(to_json(b"# Notes").unwrap_err().0.contains("is empty"));
    }

    #[test]
    fn what_pasting_has_left_is_named() {
        assert!(to_json(b"```yaml\na: 1\n```").unwrap_err().0.contains("line 1 is a Markdown fence"));
        assert!(to_json("a:\u{a0}1\nb: 2".as_bytes()).unwrap_err().0.contains("line 1 has a no-break space"));
    }

    #[test]
    fn what_would_take_gigabytes_or_the_whole_stack_is_refused() {
        let repeated = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a, ".repeat(50_000));
        assert!(to_json(repeated.as_bytes()).unwrap_err().0.contains("over 16 MiB"));
        assert!(to_json(&[b'['; 1000]).unwrap_err().0.contains("recursion limit"));
        assert!(to_json(&[b'['; 1001]).unwrap_err().0.contains("1000 brackets"));
    }
}
