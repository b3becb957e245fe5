//! JSON Schema, for a tool's arguments and for an answer.

use boon::{Compiler, SchemaIndex, Schemas};
use serde_json::Value;
use whorl_types::Error;

use crate::Result;

const LOCATION: &str = "urn:whorl:schema";
/// With each reference counted as what it refers to. A few lines can otherwise take for ever to check.
const MOST_PARTS: u32 = 50_000;
const DEEPEST: usize = 200;

pub struct Schema(Schemas, SchemaIndex);

impl Schema {
    /// It loads nothing from elsewhere.
    pub fn new(what: &str, schema: &Value) -> Result<Self> {
        Self::compile(what, schema, Compiler::new())
    }

    /// For grading, where a `format` that only described would pass any text.
    pub fn asserting_formats(what: &str, schema: &Value) -> Result<Self> {
        let mut compiler = Compiler::new();
        compiler.enable_format_assertions();
        Self::compile(what, schema, compiler)
    }

    fn compile(what: &str, schema: &Value, mut compiler: Compiler) -> Result<Self> {
        let unusable = |why: &str| Error::InvalidRequest(format!("{what} is no usable JSON Schema: {why:.300}"));
        weigh(schema, schema, &mut Vec::new(), &mut 0).ok_or_else(|| unusable("its references make it too large"))?;
        let mut schemas = Schemas::new();
        let refusal = |error| unusable(&format!("{error:#}"));
        compiler.add_resource(LOCATION, schema.clone()).map_err(refusal)?;
        let index = compiler.compile(LOCATION, &mut schemas).map_err(refusal)?;
        Ok(Self(schemas, index))
    }

    pub fn misfit(&self, value: &Value) -> Option<String> {
        let report = self.0.validate(value, self.1).err()?.to_string();
        let causes: Vec<_> = report.lines().skip(1).map(|line| line.trim_start_matches([' ', '-'])).collect();
        Some(format!("{:.1000}", causes.join("; ")))
    }
}

fn weigh<'a>(root: &'a Value, part: &'a Value, path: &mut Vec<&'a Value>, count: &mut u32) -> Option<()> {
    *count += 1;
    (*count <= MOST_PARTS && path.len() <= DEEPEST).then_some(())?;
    let reference = part.get("$ref").and_then(Value::as_str).and_then(|at| root.pointer(at.strip_prefix('#')?));
    path.push(part);
    let reference = reference.filter(|target| !path.iter().any(|outer| std::ptr::eq(*outer, *target)));
    let fields = part.as_object().into_iter().flat_map(|fields| fields.values());
    let mut inner = fields.chain(part.as_array().into_iter().flatten()).chain(reference);
    inner.try_for_each(|inner| weigh(root, inner, path, count))?;
    path.pop().map(drop)
}
