//! One pass over a request, which holds each value against the shape of the object that it is in.

use serde_json::{Map, Value};
use whorl_types::settings::Model;

use super::hazards::{self, Hazard};
use super::inventory::{Attachment, Inventory, Medium, Work};
use super::position::Position;
use super::shape::{Place, Shape, entry, holds, object};
use crate::json::Json;
use crate::{Refusal, Result, refuse};

/// For an object in which only `allow_fields` can let a key through.
static NO_KEYS: &Place = &[object("")];

pub fn request(place: &Place, body: &mut Value, model: &Model) -> Result<Inventory> {
    let mut walk = Walk {
        model,
        inventory: Inventory::default(),
        foreign_role: None,
    };
    walk.object(place, body, &Position::Root)?;
    Ok(walk.inventory)
}

struct Walk<'a> {
    model: &'a Model,
    inventory: Inventory,
    /// The role of the message that the walk is in, unless that is the user's.
    foreign_role: Option<String>,
}

/// The object whose keys are being checked.
#[derive(Clone, Copy)]
struct Holder<'a> {
    shape: &'a Shape,
    is_low_detail: bool,
}

impl Walk<'_> {
    fn object(&mut self, place: &Place, value: &mut Value, at: &Position) -> Result<()> {
        let Some((shape, kind)) = shape_of(place, value) else {
            return self.unlisted_type(place, value, at);
        };
        let inside = if kind.is_empty() {
            *at
        } else {
            Position::Type(at, kind)
        };
        self.check_substance(shape, value, &inside)?;
        self.note_work(
            shape,
            value,
            if matches!(kind, "" | "url") {
                at.key()
            } else {
                kind
            },
        );

        let outer_role = self.foreign_role.clone();
        // Anthropic's system prompt stands outside the messages.
        match value
            .text("role")
            .or(Some(at.key()).filter(|key| *key == "system"))
        {
            Some(role) => self.foreign_role = (role != "user").then(|| format!("{role:.20}")),
            // What a provider's own tool has found comes back in the assistant's turn, media
            // included.
            None if kind.ends_with("_tool_result") => self.foreign_role = None,
            None => {}
        }
        let holder = Holder {
            shape,
            is_low_detail: value.at("detail") == "low",
        };
        if let Some(fields) = value.as_object_mut() {
            self.fields(holder, fields, &inside)?;
        }
        self.foreign_role = outer_role;
        Ok(())
    }

    fn fields(
        &mut self,
        holder: Holder,
        fields: &mut Map<String, Value>,
        at: &Position,
    ) -> Result<()> {
        let shape = holder.shape;
        // A server written in Go would take `"Max_Tokens": null` for the limit that Whorl has set.
        fields.retain(|key, value| {
            !value.is_null() || shape.lists(key) || self.is_allowed(&Position::Key(at, key).name())
        });
        for (key, value) in fields {
            let is_tag = key == "type" && !shape.types.is_empty();
            if is_tag || holds(shape.data, key) {
                continue;
            }
            let at = Position::Key(at, key);
            if shape.lists(key) {
                self.listed(holder, value, &at)?;
            } else {
                self.unlisted_key(value, &at)?;
            }
        }
        Ok(())
    }

    fn listed(&mut self, holder: Holder, value: &mut Value, at: &Position) -> Result<()> {
        let (shape, key) = (holder.shape, at.key());
        match value {
            Value::Null => Ok(()),
            Value::Array(items) => items.iter_mut().enumerate().try_for_each(|(index, item)| {
                self.listed(holder, item, &Position::Index(at, index))
            }),
            Value::Object(_) => self.object(entry(shape.nested, key).unwrap_or(NO_KEYS), value, at),
            _ if shape.is_plain(key) => Ok(()),
            _ if holds(shape.urls, key) => self.check_url(value.as_str().unwrap_or_default(), at),
            _ => match (entry(shape.media, key), entry(shape.values, key)) {
                (Some(medium), _) => {
                    self.attach(medium, holder, value.as_str().unwrap_or_default(), at)
                }
                (_, Some(values)) if is_among(values, value) => Ok(()),
                _ => self.admit(at, &format!("`{}` as {:.60}", at.path(), value.to_string())),
            },
        }
    }

    fn unlisted_key(&mut self, value: &mut Value, at: &Position) -> Result<()> {
        let (name, path) = (at.name(), at.path());
        let prefix = format!("{name}.");
        let has_allowed_keys = self
            .model
            .allow_fields
            .iter()
            .any(|allowed| allowed.starts_with(&prefix));
        if value.is_object() && has_allowed_keys && !self.is_allowed(&name) {
            return self.object(NO_KEYS, value, at);
        }
        self.admit(at, &format!("`{path}`"))
    }

    /// Lets a key through, with all that is in it, if `allow_fields` names it.
    fn admit(&mut self, at: &Position, subject: &str) -> Result<()> {
        let (name, hazard) = (at.name(), hazards::of(at.key()));
        if !self.is_allowed(&name) {
            return Err(refusal(subject, &name, hazard));
        }
        if let Some(work) = hazard.and_then(|hazard| hazard.work) {
            self.inventory.add_work(&name, work);
        }
        Ok(())
    }

    fn unlisted_type(&mut self, place: &Place, value: &Value, at: &Position) -> Result<()> {
        let Some(kind) = value.text("type") else {
            refuse!("`{}` needs a `type`", at.path())
        };
        let name = format!("type:{kind}");
        if !self.is_allowed(&name) {
            let keys = value.as_object().into_iter().flat_map(Map::keys);
            let hazardous_key = keys
                .filter(|key| *key != "id")
                .find(|key| hazards::of(key).is_some());
            let with = hazardous_key
                .map(|key| format!(" with `{key}`"))
                .unwrap_or_default();
            let hazard = hazards::of(hazardous_key.map_or(kind, String::as_str));
            return Err(refusal(
                &format!("`{}`, of type `{kind:.60}`{with},", at.path()),
                &name,
                hazard,
            ));
        }
        self.check_urls_in(value, at)?;
        if place.iter().any(|shape| shape.is_tool) {
            // Nothing says that the client runs it, or that it is free.
            self.inventory.tools.push(kind.to_owned());
            self.inventory.add_work(kind, Work::Fee);
        } else {
            self.inventory.unknown_parts.push(kind.to_owned());
        }
        Ok(())
    }

    fn check_substance(&mut self, shape: &Shape, value: &Value, at: &Position) -> Result<()> {
        let is_missing = |key: &&str| value.has("id") && (!value.has(key) || value.at(key) == "");
        let Some(key) = shape.substance.filter(is_missing) else {
            return Ok(());
        };
        let subject = format!(
            "`{}`, which has an `id` and no `{key}`, and so refers to a stored item,",
            at.path()
        );
        self.admit(&Position::Key(at, "id"), &subject)
    }

    fn note_work(&mut self, shape: &Shape, value: &Value, name: &str) {
        if shape.is_tool {
            self.inventory.tools.push(value.kind().to_owned());
        }
        let runs_on_client = shape.lists("execution") && value.at("execution") == "client";
        if let Some(work) = shape.work.filter(|_| !runs_on_client) {
            self.inventory.add_work(name, work);
            self.inventory
                .search_limits
                .extend((work == Work::Search).then(|| value.count("max_uses")));
        }
    }

    fn attach(
        &mut self,
        medium: Medium,
        holder: Holder,
        content: &str,
        at: &Position,
    ) -> Result<()> {
        // Base64 has no colon. Some servers fetch a URL even from a key that is meant for base64.
        let is_inline =
            content.starts_with("data:") || !at.key().ends_with("url") && !content.contains(':');
        if !is_inline {
            self.check_url(content, at)?;
        }
        self.inventory.attachments.push(Attachment {
            medium,
            encoded_bytes: is_inline.then_some(content.len() as u64),
            is_low_detail: holder.is_low_detail,
            foreign_role: self.foreign_role.clone(),
        });
        Ok(())
    }

    fn check_url(&self, url: &str, at: &Position) -> Result<()> {
        if !url.starts_with("https://") && !url.starts_with("http://") {
            refuse!(
                "the URL in `{}` must start with https://, http:// or data:",
                at.path()
            );
        }
        if !self.model.provider.allow_urls {
            refuse!(
                "the URL in `{}` is refused, since this model's server would call it from the operator's network: \
                 send it as base64, or have the operator set `allow_urls`",
                at.path()
            );
        }
        Ok(())
    }

    /// For an object of unknown shape, where a URL is known only by its key.
    fn check_urls_in(&self, value: &Value, at: &Position) -> Result<()> {
        match value {
            Value::Object(fields) => fields
                .iter()
                .try_for_each(|(key, inner)| self.check_urls_in(inner, &Position::Key(at, key))),
            Value::Array(items) => items
                .iter()
                .try_for_each(|item| self.check_urls_in(item, at)),
            Value::String(url) if at.key().ends_with("url") && !url.starts_with("data:") => {
                self.check_url(url, at)
            }
            _ => Ok(()),
        }
    }

    fn is_allowed(&self, name: &str) -> bool {
        self.model
            .allow_fields
            .iter()
            .any(|allowed| allowed == name)
    }
}

/// The shape of an object, with its type as the list spells it.
fn shape_of<'a>(place: &'a Place, value: &Value) -> Option<(&'a Shape, &'static str)> {
    place.iter().find_map(|shape| {
        let mut types = shape.types.split_ascii_whitespace();
        match value.at("type") {
            _ if shape.types.is_empty() => Some((shape, "")),
            Value::Null if shape.is_default => Some((shape, types.next()?)),
            kind => Some((shape, types.find(|listed| kind == listed)?)),
        }
    })
}

fn is_among(values: &str, value: &Value) -> bool {
    let written = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    let fits = |listed: &str| {
        listed
            .strip_suffix('*')
            .map_or(listed == written, |start| written.starts_with(start))
    };
    values.split_ascii_whitespace().any(fits)
}

fn refusal(subject: &str, name: &str, hazard: Option<Hazard>) -> Refusal {
    let reason = hazard.map_or(
        "it is not on the list of what this model's provider is sent",
        |hazard| hazard.reason,
    );
    Refusal(format!(
        "{subject} is refused: {reason}. The operator can add `{name:.200}` to `allow_fields`"
    ))
}
