//! Finds the media in a provider's request, and checks that the model and the role can carry them.

use serde_json::Value;
use whorl_types::settings::{Feature, Model};

use super::{features, turns_field};
use crate::json::Json;
use crate::{Dialect, Result, refuse};

pub enum Medium {
    Image {
        low_detail: bool,
    },
    Audio,
    /// Compression means that its size bounds nothing.
    Document,
    /// A kind of part that Whorl does not know, such as a video.
    Other(String),
}

pub struct Found {
    pub medium: Medium,
    /// The length of its base64 in the request, or 0 if it comes by URL.
    pub encoded_bytes: u64,
}

pub fn find(dialect: Dialect, body: &Value, model: &Model) -> Result<Vec<Found>> {
    let mut search = Search { dialect, model, found: Vec::new() };
    search.parts(body.list("system"), "system")?;
    for turn in body.list(turns_field(dialect)) {
        search.parts(turn.list("content"), turn.text("role").unwrap_or("assistant"))?;
        search.parts(turn.list("output"), "user")?;
        search
            .parts(turn.get("output").filter(|output| output.is_object()).map_or(&[], std::slice::from_ref), "user")?;
    }
    Ok(search.found)
}

struct Search<'a> {
    dialect: Dialect,
    model: &'a Model,
    found: Vec<Found>,
}

impl Search<'_> {
    fn parts(&mut self, parts: &[Value], role: &str) -> Result<()> {
        for part in parts {
            // Each dialect keeps a medium's details in an object of its own, or beside `type`.
            let details =
                [part.at("source"), part.at(part.kind())].into_iter().find(|it| it.is_object()).unwrap_or(part);
            if details.has("file_id") {
                refuse!("a file id is refused, since a provider's files are shared by all tenants: send the content");
            }
            self.parts(part.list("content"), role)?;
            self.parts(part.at("source").list("content"), role)?;
            let medium = match part.kind() {
                "image" | "image_url" | "input_image" | "computer_screenshot" => {
                    Medium::Image { low_detail: details.at("detail") == "low" }
                }
                "input_audio" => Medium::Audio,
                "document" if matches!(details.kind(), "text" | "content") => continue,
                "document" | "file" | "input_file" => Medium::Document,
                "text" | "refusal" | "thinking" => continue,
                other if self.dialect == Dialect::Chat => Medium::Other(format!("{other:.60}")),
                _ => continue,
            };
            self.admit(medium, details, role)?;
        }
        Ok(())
    }

    fn admit(&mut self, medium: Medium, details: &Value, role: &str) -> Result<()> {
        if role != "user" {
            refuse!("a `{role:.20}` message cannot carry media to this model's provider: put it in a user's message");
        }
        let inline = ["data", "file_data"].iter().find_map(|field| details.text(field));
        let url = ["url", "image_url", "file_url"].iter().find_map(|field| details.text(field));
        let inline = inline.or(url.filter(|url| url.starts_with("data:")));
        let is_fetched = |url: &str| url.starts_with("https://") || url.starts_with("http://");
        if inline.is_none() && url.is_some_and(|url| !is_fetched(url)) {
            refuse!("the URL of a medium must start with https://, http:// or data:");
        }
        let needs: &[Feature] = match medium {
            Medium::Image { .. } if inline.is_none() => &[Feature::Image, Feature::ImageUrl],
            Medium::Image { .. } => &[Feature::Image],
            Medium::Audio => &[Feature::Audio],
            Medium::Document => &[Feature::Pdf],
            Medium::Other(_) => &[],
        };
        needs.iter().try_for_each(|feature| features::require(*feature, self.model))?;
        self.found.push(Found { medium, encoded_bytes: inline.map_or(0, |data| data.len() as u64) });
        Ok(())
    }
}
