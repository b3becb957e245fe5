//! A conversation in no vendor's terms.

mod reply;
mod request;
mod seal;
mod transcript;
mod write_reply;

pub use reply::{Event, Finish, Metered, Progress};
pub use request::{
    Format, Media, MediaKind, Message, Part, Request, Role, Source, Tool, ToolChoice,
};
pub use seal::Seal;
pub(crate) use transcript::{Step, Transcript};
pub use write_reply::Piece;
pub(crate) use write_reply::Writer;
