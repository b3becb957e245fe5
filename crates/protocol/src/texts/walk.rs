//! Visits every text of a whole request or reply.

use serde_json::{Map, Value};

use super::blocks;
use super::media::Inline;
use super::place::{self, Kind, Object, Place};
use crate::carried;
use crate::json::Json;
use crate::neutral::Seal;

/// Gets each text, and may return another in its place. Adjacent blocks come as one text, with a
/// [`whorl_guardrails::BLOCK_BREAK`] between them that it must keep.
pub type Visitor<'a> = dyn FnMut(&str, Kind) -> Option<String> + 'a;

/// The conversation comes last, so that a text keeps its place in the order from turn to turn.
pub fn visit_request(body: &mut Value, visitor: &mut Visitor) {
    let mut walk = Walk {
        visitor,
        is_request: true,
    };
    let turns = ["messages", "input"].map(|field| body.get_mut(field).map(Value::take));
    walk.visit(body, Place::Request, Kind::Plain);
    for (field, turns) in ["messages", "input"].into_iter().zip(turns) {
        if let Some(mut turns) = turns {
            walk.visit(&mut turns, Place::Item, Kind::Plain);
            body.set(field, turns);
        }
    }
}

/// Visits the texts of a whole reply, or of one event.
pub fn visit_reply(reply: &mut Value, visitor: &mut Visitor) {
    let mut walk = Walk {
        visitor,
        is_request: false,
    };
    let place = if reply.is_array() {
        Place::Part
    } else {
        Place::Reply
    };
    let response = if reply.has("response") {
        reply.get_mut("response")
    } else {
        Some(&mut *reply)
    };
    match response.filter(|response| response.at("output").is_array()) {
        // The rest of a response repeats the request, whose instructions may well name what is
        // banned.
        Some(response) => {
            response.set("instructions", Value::Null);
            for field in ["output", "output_text"] {
                response
                    .get_mut(field)
                    .into_iter()
                    .for_each(|it| _ = walk.visit(it, Place::Item, Kind::Plain));
            }
        }
        None => _ = walk.visit(reply, place, Kind::Plain),
    }
}

struct Walk<'a, 'b> {
    visitor: &'a mut Visitor<'b>,
    is_request: bool,
}

impl Walk<'_, '_> {
    /// Whether some reasoning was changed.
    fn visit(&mut self, value: &mut Value, place: Place, kind: Kind) -> bool {
        match value {
            _ if place == Place::Opaque => false,
            Value::String(string) => {
                let changed = self.string(string, place, kind);
                changed.map(|changed| *string = changed).is_some() && kind == Kind::Reasoning
            }
            Value::Array(items) => self.list(items, place, kind),
            Value::Object(fields) if !place.holds_data(fields) => self.object(fields, place, kind),
            Value::Object(_) => self.json(value, kind),
            Value::Number(_) if place == Place::Data => self.json(value, kind),
            _ => false,
        }
    }

    fn string(&mut self, string: &str, place: Place, kind: Kind) -> Option<String> {
        if place.is_syntax(string) {
            return None;
        }
        match Inline::at(place, string) {
            Some(file) => {
                (self.visitor)(&file.text()?, kind).map(|changed| file.with_text(&changed))
            }
            None => (self.visitor)(string, kind),
        }
    }

    /// As one text, so that a key can tell what its number is.
    fn json(&mut self, value: &mut Value, kind: Kind) -> bool {
        let Some(changed) = (self.visitor)(&value.to_string(), kind) else {
            return false;
        };
        *value = serde_json::from_str(&changed).unwrap_or(changed.into());
        kind == Kind::Reasoning
    }

    fn list(&mut self, items: &mut Vec<Value>, place: Place, kind: Kind) -> bool {
        let runs = if matches!(place, Place::Item | Place::Part) {
            blocks::join(items)
        } else {
            Vec::new()
        };
        let has_changed = items.iter_mut().fold(false, |changed, item| {
            self.visit(item, place, kind) | changed
        });
        runs.into_iter()
            .rev()
            .for_each(|run| run.split(items, self.is_request));
        has_changed
    }

    fn object(&mut self, fields: &mut Map<String, Value>, place: Place, kind: Kind) -> bool {
        let (object, mut has_changed) = (Object::new(fields, place, kind), false);
        for (name, mut field) in std::mem::take(fields) {
            let is_text = place == Place::NamedSchemas || !place::is_identifier(&name);
            let renamed = is_text.then(|| (self.visitor)(&name, kind)).flatten();
            let (place, kind) = object.field(&name);
            has_changed |= self.visit(&mut field, place, kind);
            fields.insert(renamed.unwrap_or(name), field);
        }
        if has_changed {
            unsign(fields);
        }
        has_changed
    }
}

/// A signature no longer fits reasoning that was changed, and a seal would carry it as it was.
/// With an empty seal in their place, the block is left out when it is replayed.
pub(super) fn unsign(fields: &mut Map<String, Value>) {
    fields.shift_remove(carried::FIELD);
    for (name, value) in fields {
        let is_signed =
            |text: &str| name == "signature" && !text.is_empty() || Seal::is_token(text);
        if value.as_str().is_some_and(is_signed) {
            *value = Seal::token(None).into();
        }
    }
}
