//! The first line of an input names a check, and the rest is what that reads.
//!
//! `inputs` holds the seeds, and each input that once broke a check. The test below runs them all.

mod chunks;
mod claims;
mod files;
mod texts;
mod wire;

/// False if the input names no check.
pub fn check(input: &[u8]) -> bool {
    let mut parts = input.splitn(2, |byte| *byte == b'\n');
    let (name, bytes) = (
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    );
    match (name, str::from_utf8(bytes)) {
        (b"request", _) => wire::request(bytes),
        (b"reply", _) => wire::reply(bytes),
        (b"definition", _) => files::definition(bytes),
        (b"chunks", _) => chunks::chunks(bytes),
        (b"config", Ok(text)) => files::config(text),
        (b"guardrails", Ok(text)) => texts::guardrails(text),
        (b"sentences", Ok(text)) => texts::sentences(text),
        (b"statements", Ok(text)) => claims::statements(text),
        (b"release", Ok(text)) => claims::release(text),
        (b"streaming", Ok(text)) => claims::streaming(text),
        (b"verdicts", Ok(text)) => claims::verdicts(text),
        _ => return false,
    }
    true
}

#[test]
fn every_kept_input_passes_its_check() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/inputs")).unwrap() {
        let path = entry.unwrap().path();
        println!("{}", path.display());
        assert!(check(&std::fs::read(path).unwrap()));
    }
}
