//! Where a value stands in a request.

/// The steps from the request's root, as a list that lives on the stack.
#[derive(Clone, Copy)]
pub enum Position<'a> {
    Root,
    Key(&'a Position<'a>, &'a str),
    Index(&'a Position<'a>, usize),
    /// Inside an object of this `type`.
    Type(&'a Position<'a>, &'a str),
}

impl Position<'_> {
    /// For the client, as in `input[2].tools[0].tunnel_id`.
    pub fn path(&self) -> String {
        match self {
            Self::Root => String::new(),
            Self::Key(parent, key) => join(parent.path(), &format!("{key:.100}")),
            Self::Index(parent, index) => format!("{}[{index}]", parent.path()),
            Self::Type(parent, _) => parent.path(),
        }
    }

    /// For `allow_fields`: the keys below the nearest `type`, as in `mcp.tunnel_id`. It is the same
    /// wherever an object of that type stands.
    pub fn name(&self) -> String {
        match self {
            Self::Root => String::new(),
            Self::Key(parent, key) => join(parent.name(), key),
            Self::Index(parent, _) => parent.name(),
            Self::Type(_, kind) => (*kind).to_owned(),
        }
    }

    /// The last key on the way here.
    pub fn key(&self) -> &str {
        match self {
            Self::Root => "",
            Self::Key(_, key) => key,
            Self::Index(parent, _) | Self::Type(parent, _) => parent.key(),
        }
    }
}

fn join(start: String, key: &str) -> String {
    if start.is_empty() {
        key.to_owned()
    } else {
        format!("{start}.{key}")
    }
}
