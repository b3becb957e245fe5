//! The text layer of a PDF.

use std::panic;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::blocks::Blocks;

pub fn read(id: &str, bytes: &[u8]) -> Result<Value> {
    // The library panics on some damaged files, which must not end the run.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let extracted = panic::catch_unwind(|| pdf_extract::extract_text_from_mem(bytes));
    panic::set_hook(hook);
    let raw = extracted
        .ok()
        .and_then(Result::ok)
        .context("it is not a PDF, is damaged, or has a password")?;

    let mut blocks = Blocks::default();
    for line in raw.replace('\0', "").lines() {
        if line.trim().is_empty() {
            blocks.end()
        } else {
            blocks.add(&format!("{line} "))
        }
    }
    let text = blocks.text();
    ensure!(
        !text.is_empty(),
        "it has no text layer: a scan needs OCR first"
    );
    Ok(json!({"id": id, "text": text}))
}
