//! JSON Schema, for a tool's arguments and for an answer.

mod relax;

use boon::{Compiler, SchemaIndex, Schemas};
use serde_json::Value;
use whorl_types::{Error, Result};

const LOCATION: &str = "urn:whorl:schema";
/// With each reference counted as what it refers to. A few lines can otherwise take for ever.
const MOST_PARTS: u32 = 50_000;
const DEEPEST: usize = 200;

/// A user's JSON Schema, compiled. It loads nothing from elsewhere.
pub struct Schema {
    compiled: Schemas,
    root: SchemaIndex,
}

impl Schema {
    /// Compiles a schema so that it refuses no value that its author's validator would take. `what`
    /// is the subject of a refusal.
    pub fn lenient(what: &str, schema: &Value) -> Result<Self> {
        Self::compile(what, &relax::relaxed(schema), Compiler::new())
    }

    /// Compiles a schema for grading, where a `format` that only described would pass any text.
    pub fn asserting_formats(what: &str, schema: &Value) -> Result<Self> {
        let mut compiler = Compiler::new();
        compiler.enable_format_assertions();
        Self::compile(what, schema, compiler)
    }

    fn compile(what: &str, schema: &Value, mut compiler: Compiler) -> Result<Self> {
        let unusable = |why: &str| {
            Error::InvalidRequest(format!("{what} is no usable JSON Schema: {why:.300}"))
        };
        let mut expansion = Expansion {
            root: schema,
            path: Vec::new(),
            parts: 0,
        };
        if !expansion.stays_small(schema) {
            return Err(unusable("its references make it too large"));
        }

        let refusal = |error| unusable(&format!("{error:#}"));
        let mut compiled = Schemas::new();
        compiler
            .add_resource(LOCATION, schema.clone())
            .map_err(refusal)?;
        let root = compiler.compile(LOCATION, &mut compiled).map_err(refusal)?;
        Ok(Self { compiled, root })
    }

    /// Why a value does not fit, if it does not.
    pub fn misfit(&self, value: &Value) -> Option<String> {
        let report = self.compiled.validate(value, self.root).err()?.to_string();
        let causes: Vec<_> = report
            .lines()
            .skip(1)
            .map(|line| line.trim_start_matches([' ', '-']))
            .collect();
        Some(format!("{:.1000}", causes.join("; ")))
    }
}

/// A walk through a schema that follows each reference, unless that leads back into its own path.
struct Expansion<'a> {
    root: &'a Value,
    path: Vec<&'a Value>,
    parts: u32,
}

impl<'a> Expansion<'a> {
    fn stays_small(&mut self, part: &'a Value) -> bool {
        self.parts += 1;
        if self.parts > MOST_PARTS || self.path.len() > DEEPEST {
            return false;
        }

        self.path.push(part);
        let fields = part
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values());
        let items = part.as_array().into_iter().flatten();
        let mut children = fields.chain(items).chain(self.target_of(part));
        let is_small = children.all(|child| self.stays_small(child));
        self.path.pop();
        is_small
    }

    fn target_of(&self, part: &Value) -> Option<&'a Value> {
        let target = self
            .root
            .pointer(part.get("$ref")?.as_str()?.strip_prefix('#')?)?;
        let is_recursive = self.path.iter().any(|outer| std::ptr::eq(*outer, target));
        (!is_recursive).then_some(target)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_recursive_schema_is_usable_and_one_that_doubles_forty_times_is_not() {
        let tree = json!({"type": "array", "items": {"$ref": "#"}});
        let tree = Schema::lenient("it", &tree).unwrap();
        assert_eq!(tree.misfit(&json!([[], [[]]])), None);
        assert!(tree.misfit(&json!([[1]])).is_some());

        let level =
            |at: u32| json!({"allOf": vec![json!({"$ref": format!("#/$defs/{}", at + 1)}); 2]});
        let levels: Value = (0..40).map(|at| (at.to_string(), level(at))).collect();
        let refusal = Schema::lenient("it", &json!({"$defs": levels}))
            .err()
            .unwrap();
        assert!(
            refusal
                .to_string()
                .ends_with("its references make it too large")
        );
    }

    #[test]
    fn a_format_is_checked_only_for_grading() {
        let (schema, value) = (json!({"format": "date"}), json!("soon"));
        assert_eq!(Schema::lenient("it", &schema).unwrap().misfit(&value), None);
        assert!(
            Schema::asserting_formats("it", &schema)
                .unwrap()
                .misfit(&value)
                .is_some()
        );
    }
}
