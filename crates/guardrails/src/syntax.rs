//! Whether a place in a text is in JSON or in a URL's query, which decides how it is read and
//! written.
//!
//! JSON begins at any `{"` or `["`, also in prose or a code fence, and ends at what JSON cannot
//! hold.

use crate::block_break::BLOCK_BREAK;

#[derive(Clone, Copy, Default)]
pub struct Syntax {
    json: Json,
    query: Query,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Json {
    #[default]
    Prose,
    /// After `{` or `[`, where a string would show that this is JSON.
    Opened,
    BetweenStrings,
    /// After `}` or `]`, which may have been the last.
    Closed,
    InString,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Query {
    #[default]
    Outside,
    /// After `?` or `&`.
    InName,
    /// After the `=` that follows a name.
    InValue,
}

impl Syntax {
    /// `c` is as it stands in the text: the first character of an escape, and not what that stands
    /// for.
    pub fn after(self, c: char) -> Self {
        // JSON may go on in the next block.
        if c == BLOCK_BREAK {
            return Self {
                query: Query::Outside,
                ..self
            };
        }
        let json = match (self.json, c) {
            (Json::InString, '"') | (Json::Closed, ',') => Json::BetweenStrings,
            (Json::InString, _) => self.json,
            _ if c.is_whitespace() => self.json,
            (Json::Opened | Json::BetweenStrings, '"') => Json::InString,
            (Json::BetweenStrings | Json::Closed, '}' | ']') => Json::Closed,
            (Json::BetweenStrings, _)
                if c.is_ascii_digit() || "{[,:+-.E true false null".contains(c) =>
            {
                self.json
            }
            (_, '{' | '[') => Json::Opened,
            _ => Json::Prose,
        };
        let query = match (self.query, c) {
            (_, '?' | '&') => Query::InName,
            (Query::InName, '=') => Query::InValue,
            _ if c == '"' || c.is_whitespace() => Query::Outside,
            _ => self.query,
        };
        Self { json, query }
    }

    pub fn is_in_string(self) -> bool {
        self.json == Json::InString
    }

    pub fn is_in_query(self) -> bool {
        self.query == Query::InValue
    }

    /// `text` as it must be written here. In place of a number, it becomes a string.
    pub fn write(self, text: &str, out: &mut String) {
        if !matches!(self.json, Json::InString | Json::BetweenStrings) {
            return out.push_str(text);
        }
        let quote = (self.json == Json::BetweenStrings).then_some('"');
        out.extend(quote);
        for c in text.chars() {
            match c {
                '"' | '\\' => out.extend(['\\', c]),
                _ if c.is_ascii_control() => out.push_str(&format!("\\u{:04x}", u32::from(c))),
                _ => out.push(c),
            }
        }
        out.extend(quote);
    }
}
