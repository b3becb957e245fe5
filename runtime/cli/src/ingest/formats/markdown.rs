//! Markdown.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

/// The text stays as it is, so that spans point into the file. The first heading is the title.
pub fn read(id: &str, text: String) -> Value {
    let title: String = Parser::new_ext(&text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
        .skip_while(|event| !matches!(event, Event::Start(Tag::Heading { .. })))
        .take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))))
        .filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(text.into_string()),
            Event::SoftBreak => Some(" ".into()),
            _ => None,
        })
        .collect();
    json!({"id": id, "title": (!title.is_empty()).then_some(title), "text": text})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_title_is_the_first_heading_outside_front_matter_and_code() {
        let text =
            "---\nlayout: page\n---\n```\n# comment\n```\nThe *real* `title`\n===\n## Second";
        assert_eq!(read("a.md", text.into())["title"], "The real title");
        assert_eq!(read("a.md", "no heading".into())["title"], Value::Null);
    }
}
