//! Collects the text of a format that marks its paragraphs.

/// Text in which a blank line stands between blocks and one space between words.
#[derive(Default)]
pub struct Blocks {
    done: Vec<String>,
    open: String,
}

impl Blocks {
    pub fn add(&mut self, text: &str) {
        self.open.push_str(text);
    }

    pub fn end(&mut self) {
        let block = std::mem::take(&mut self.open)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        self.done
            .extend(Some(block).filter(|block| !block.is_empty()));
    }

    pub fn text(mut self) -> String {
        self.end();
        self.done.join("\n\n")
    }
}
