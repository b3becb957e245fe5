//! Where each protocol's events add to a text, and after which events a text is whole.

use serde_json::Value;
use whorl_types::calls::Protocol;

use super::location::Location;
use super::place::{Kind, Object, Place};
use crate::json::Json;

/// The fields of a chat delta that grow.
const GROWING: [&str; 7] = [
    "content",
    "refusal",
    "reasoning",
    "reasoning_content",
    "reasoning_details",
    "tool_calls",
    "function_call",
];

pub fn locations(protocol: Protocol, event: &Value) -> Vec<Location> {
    let one = |pointer: &str, group: Option<u64>, part: String, is_reasoning: bool| {
        let (group, kind) = (
            group.unwrap_or(0),
            if is_reasoning {
                Kind::Reasoning
            } else {
                Kind::Plain
            },
        );
        event.pointer(pointer)?.as_str()?;
        let is_answer = pointer == "/delta/text" || event.kind() == "response.output_text.delta";
        let block = is_answer.then(|| (group, event.count("content_index").unwrap_or(0)));
        Some(Location {
            lane: format!("{group}{pointer}{part}"),
            group,
            kind,
            pointer: pointer.to_owned(),
            block,
        })
    };
    match protocol {
        Protocol::Chat => chat_locations(event),
        Protocol::Messages => ["/delta/text", "/delta/thinking", "/delta/partial_json"]
            .into_iter()
            .filter_map(|pointer| {
                one(
                    pointer,
                    event.count("index"),
                    String::new(),
                    pointer.ends_with("thinking"),
                )
            })
            .collect(),
        Protocol::Responses => {
            let part = format!(
                "{}/{}/{}",
                event.kind(),
                event.at("content_index"),
                event.at("summary_index")
            );
            Vec::from_iter(one(
                "/delta",
                event.count("output_index"),
                part,
                event.kind().contains("reasoning"),
            ))
        }
        _ => ["/Text", "/Reasoning", "/Arguments/json"]
            .into_iter()
            .filter_map(|at| {
                one(
                    at,
                    event.at("Arguments").count("call"),
                    String::new(),
                    at == "/Reasoning",
                )
            })
            .collect(),
    }
}

fn chat_locations(event: &Value) -> Vec<Location> {
    let mut found = Vec::new();
    for (at, choice) in event.list("choices").iter().enumerate() {
        let (group, delta) = (choice.count("index").unwrap_or(0), choice.at("delta"));
        let pointer = format!("/choices/{at}/delta");
        let root = Location {
            lane: group.to_string(),
            group,
            kind: Kind::Plain,
            pointer,
            block: None,
        };
        descend(
            delta,
            Place::Item,
            &root,
            &|field| GROWING.contains(&field),
            &mut found,
        );
    }
    found
}

fn descend(
    value: &Value,
    place: Place,
    at: &Location,
    is_wanted: &dyn Fn(&str) -> bool,
    found: &mut Vec<Location>,
) {
    let below = |step: &str, name: &str, kind| Location {
        lane: format!("{}/{name}", at.lane),
        pointer: format!("{}/{step}", at.pointer),
        group: at.group,
        kind,
        block: None,
    };
    let mut follow = |inner: &Value, place: Place, location: Location| match inner {
        // These come whole, and are read with the rest of the event.
        _ if matches!(place, Place::Identifier | Place::Media) => {}
        Value::String(text) => found.extend((!text.is_empty()).then_some(location)),
        _ => descend(
            inner,
            place,
            &location,
            &|field| !field.contains(['/', '~']),
            found,
        ),
    };
    match value {
        Value::Array(items) => items.iter().enumerate().for_each(|(step, item)| {
            follow(
                item,
                place,
                below(
                    &step.to_string(),
                    &item.count("index").unwrap_or(0).to_string(),
                    at.kind,
                ),
            );
        }),
        Value::Object(fields) if !place.holds_data(fields) => {
            let object = Object::new(fields, place, at.kind);
            for (name, field) in fields.iter().filter(|(name, _)| is_wanted(name)) {
                let (place, kind) = object.field(name);
                follow(field, place, below(name, name, kind));
            }
        }
        _ => {}
    }
}

/// Whether an event that follows a block of text shows that no other is adjacent to it.
pub fn leaves_the_answer(event: &Value, locations: &[Location]) -> bool {
    match event.kind() {
        "content_block_start" => event.at("content_block").kind() != "text",
        "response.output_item.added" => event.at("item").kind() != "message",
        "response.content_part.added" => event.at("part").kind() != "output_text",
        kind => {
            kind.starts_with("message_")
                || event.has("response")
                || locations.iter().any(|location| location.block.is_none())
        }
    }
}

/// Whether nothing can be added to a lane after this event. `others` are the locations that the
/// event has.
pub fn ends(protocol: Protocol, event: &Value, lane: &Location, others: &[Location]) -> bool {
    let is_over = |other: &Location| other.group == lane.group && other.kind == Kind::Plain;
    let has_moved_on = lane.kind == Kind::Reasoning && others.iter().any(is_over);
    match protocol {
        Protocol::Chat => {
            let mut own = event
                .list("choices")
                .iter()
                .filter(|it| it.count("index").unwrap_or(0) == lane.group);
            let is_sealed = |choice: &Value| {
                let is_bare = others.is_empty() && event.pointer(&lane.pointer).is_none();
                lane.kind == Kind::Reasoning
                    && is_bare
                    && choice.at("delta").has("reasoning_details")
            };
            has_moved_on || own.any(|choice| choice.has("finish_reason") || is_sealed(choice))
        }
        Protocol::Messages => match event.kind() {
            "content_block_stop" => event.count("index") == Some(lane.group),
            "content_block_delta" => {
                event.count("index") == Some(lane.group) && event.at("delta").has("signature")
            }
            kind => kind.starts_with("message_"),
        },
        Protocol::Responses => {
            event.has("response")
                || event.kind().ends_with(".done")
                    && event.count("output_index") == Some(lane.group)
        }
        _ => has_moved_on || event.has("Finish") || event.has("Parts"),
    }
}
