//! What a request holds that its reservation must cover.

/// Something that a model reads besides text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    /// A picture.
    Image,
    /// A recording.
    Audio,
    /// A document, whose pages a model sees as text and as images.
    Pdf,
}

/// How a provider bills for work that it does besides running the model once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Only by the model's tokens, of which there may be any number.
    Tokens,
    /// Also for each search.
    Search,
    /// Also by the tokens of an image model.
    Images,
    /// Also by something that its reply does not report, such as a container's time.
    Fee,
}

/// Work that a request asks the provider for, by the `type` or the field that asks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hosted {
    /// The tool's `type`, or the field's name.
    pub name: String,
    /// How it is billed.
    pub work: Work,
}

/// One medium in a request.
#[derive(Debug)]
pub struct Attachment {
    /// What it is.
    pub medium: Medium,
    /// The length of its base64. Absent if it comes by URL.
    pub encoded_bytes: Option<u64>,
    /// Whether it is an image that is asked for at its lowest cost.
    pub is_low_detail: bool,
    /// The role of its message, unless that is the user's.
    pub foreign_role: Option<String>,
}

/// What a request holds that its size says nothing of.
#[derive(Debug, Default)]
pub struct Inventory {
    /// Every image, recording and PDF.
    pub attachments: Vec<Attachment>,
    /// The types of other objects that only the operator's `allow_fields` lets through.
    pub unknown_parts: Vec<String>,
    /// The type of each tool. Empty for a tool that has none.
    pub tools: Vec<String>,
    /// The work that the provider is asked to do itself.
    pub hosted: Vec<Hosted>,
    /// For each tool that searches, its own limit if it has one.
    pub search_limits: Vec<Option<u64>>,
}

impl Inventory {
    pub(crate) fn add_work(&mut self, name: &str, work: Work) {
        if !self.hosted.iter().any(|known| known.name == name) {
            self.hosted.push(Hosted {
                name: name.to_owned(),
                work,
            });
        }
    }
}
