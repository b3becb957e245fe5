//! Adjacent blocks of text, which a person or a model reads as one. Adjacent messages of one role
//! count too, since providers merge them.

use serde_json::Value;
use whorl_guardrails::BLOCK_BREAK;

use crate::json::Json;

/// Where a text is in a list of items.
struct Position {
    item: usize,
    /// The item's list of blocks, and a place in that, unless the item holds the text itself.
    block: Option<(&'static str, usize)>,
    field: &'static str,
}

/// Two or more adjacent texts that have been moved into the first one's place.
pub struct Joined {
    positions: Vec<Position>,
    originals: Vec<Value>,
    text: String,
}

/// A text that may be put next to a [`BLOCK_BREAK`].
pub fn without_breaks(text: &str) -> String {
    text.replace(BLOCK_BREAK, "\u{fffd}")
}

/// Joins each run of adjacent texts. [`Joined::split`] must undo that, from the last run to the
/// first.
pub fn join(items: &mut [Value]) -> Vec<Joined> {
    let runs = runs(items);
    let join = |positions: Vec<Position>| {
        let originals: Vec<_> = positions
            .iter()
            .filter_map(|at| at.text(items).map(Value::take))
            .collect();
        let texts: Vec<_> = originals
            .iter()
            .filter_map(Value::as_str)
            .map(without_breaks)
            .collect();
        let text = texts.join(&BLOCK_BREAK.to_string());
        *positions.first()?.text(items)? = text.clone().into();
        Some(Joined {
            positions,
            originals,
            text,
        })
    };
    runs.into_iter().filter_map(join).collect()
}

fn runs(items: &[Value]) -> Vec<Vec<Position>> {
    let (mut runs, mut run, mut speaker) = (Vec::new(), Vec::new(), None);
    let mut add = |text: Option<Position>| match text {
        Some(position) => run.push(position),
        None => runs.extend(Some(std::mem::take(&mut run)).filter(|run| run.len() > 1)),
    };
    for (item, value) in items.iter().enumerate() {
        let role = value.text("role");
        // Each tool message is the result of another call.
        if std::mem::replace(&mut speaker, role) != role || role == Some("tool") {
            add(None);
        }
        let list = if value.has("parts") {
            "parts"
        } else {
            "content"
        };
        match value.at(list) {
            _ if role.is_none() => add(text_field(value).map(|field| Position {
                item,
                block: None,
                field,
            })),
            Value::String(_) => add(Some(Position {
                item,
                block: None,
                field: list,
            })),
            Value::Array(blocks) => blocks.iter().enumerate().for_each(|(at, block)| {
                add(text_field(block).map(|field| Position {
                    item,
                    block: Some((list, at)),
                    field,
                }));
            }),
            _ => add(None),
        }
        if value.has("tool_calls") {
            add(None);
        }
    }
    add(None);
    runs
}

fn text_field(block: &Value) -> Option<&'static str> {
    let field = if matches!(block.kind(), "text" | "input_text" | "output_text") {
        "text"
    } else {
        "Text"
    };
    block.text(field).map(|_| field)
}

impl Joined {
    /// Gives each block its share of the text as it now is. Providers refuse an empty block, so
    /// with `drops_emptied` one goes if all its text was part of a match that began before it.
    pub fn split(self, items: &mut Vec<Value>, drops_emptied: bool) {
        let Self {
            positions,
            originals,
            text,
        } = self;
        let now = positions
            .first()
            .and_then(|first| first.text(items))
            .map(Value::take)
            .unwrap_or_default();
        let shares: Vec<Value> = match now.as_str().filter(|now| *now != text) {
            Some(changed) => changed.split(BLOCK_BREAK).map(Value::from).collect(),
            None => originals.clone(),
        };
        for (at, position) in positions.iter().enumerate().rev() {
            let share = shares.get(at).cloned().unwrap_or_else(|| "".into());
            let is_emptied = share.as_str().is_some_and(|it| it.trim().is_empty())
                && originals.get(at) != Some(&share);
            if let Some(place) = position.text(items) {
                *place = share;
            }
            if is_emptied && drops_emptied {
                position.remove(items);
            }
        }
    }
}

impl Position {
    fn text<'a>(&self, items: &'a mut [Value]) -> Option<&'a mut Value> {
        let item = items.get_mut(self.item)?;
        match self.block {
            Some((list, at)) => item.get_mut(list)?.get_mut(at)?.get_mut(self.field),
            None => item.get_mut(self.field),
        }
    }

    /// Its message goes too, if that has nothing else to say.
    fn remove(&self, items: &mut Vec<Value>) {
        let Some(item) = items.get_mut(self.item) else {
            return;
        };
        let mut has_more = item.has("tool_calls");
        if let Some((list, at)) = self.block
            && let Some(blocks) = item
                .get_mut(list)
                .and_then(Value::as_array_mut)
                .filter(|blocks| at < blocks.len())
        {
            blocks.remove(at);
            has_more |= !blocks.is_empty();
        }
        if !has_more {
            items.remove(self.item);
        }
    }
}
