//! Files that come inline, as base64. A model reads a text file like any other text.

use base64::Engine;
use base64::alphabet;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};

use super::place::{Place, is_binary};

/// `%PDF` in base64, as far as that is the same for every file.
const PDF: &str = "JVBER";

/// What a provider's decoder may forgive must not keep a file from being read.
const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    NO_PAD.with_decode_allow_trailing_bits(true),
);

pub struct Inline<'a> {
    /// A data URL up to its comma, or nothing.
    header: &'a str,
    base64: &'a str,
    is_binary: bool,
}

impl<'a> Inline<'a> {
    /// Nothing unless a file can stand at this place, and the string is one.
    pub fn at(place: Place, string: &'a str) -> Option<Self> {
        matches!(place, Place::Media | Place::File | Place::Binary).then_some(())?;
        let inline = match string
            .strip_prefix("data:")
            .and_then(|rest| rest.split_once(";base64,"))
        {
            Some((media_type, base64))
                if super::place::is_identifier(&media_type.replace([';', ' '], "")) =>
            {
                Self {
                    header: string.strip_suffix(base64)?,
                    base64,
                    is_binary: is_binary(media_type),
                }
            }
            None if place != Place::Media => Self {
                header: "",
                base64: string,
                is_binary: place == Place::Binary,
            },
            _ => return None,
        };
        inline
            .base64
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte))
            .then_some(inline)
    }

    /// Nothing if the file is not text.
    pub fn text(&self) -> Option<String> {
        if self.is_binary || self.base64.starts_with(PDF) {
            return None;
        }
        let bytes = LENIENT
            .decode(self.base64.replace(['=', '\r', '\n'], ""))
            .ok()?;
        let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
            String::from_utf16_lossy(
                &bytes
                    .as_chunks()
                    .0
                    .iter()
                    .copied()
                    .map(unit)
                    .collect::<Vec<_>>(),
            )
        };
        match bytes.as_slice() {
            _ if !self.header.starts_with("data:text/") => String::from_utf8(bytes).ok(),
            [0xff, 0xfe, rest @ ..] => Some(utf16(rest, u16::from_le_bytes)),
            [0xfe, 0xff, rest @ ..] => Some(utf16(rest, u16::from_be_bytes)),
            _ => Some(String::from_utf8_lossy(&bytes).into()),
        }
    }

    /// The same file with another text, in UTF-8.
    pub fn with_text(&self, text: &str) -> String {
        format!("{}{}", self.header, STANDARD.encode(text))
    }
}
