//! Credentials: keys with a vendor's prefix, JSON Web Tokens, private keys in PEM, and a
//! random-looking word after one such as `token`. It misses passwords, and a key with neither a
//! prefix nor such a word.

use super::cue;
use crate::cursor::Cursor;

const PREFIXES: &str = "sk- sk_live_ sk_test_ rk_live_ gsk_ xai- AIza hf_ whk_ wht_ whsec_ ghp_ \
    gho_ ghu_ ghs_ github_pat_ glpat- xoxb- xoxp- xoxa- npm_ pypi- AKIA ASIA SG. eyJ";
const CUES: &str = "key apikey token secret bearer";
const SHORTEST: usize = 20;
const LONGEST: usize = 4096;
const LONGEST_PEM: usize = 16 << 10;

pub fn recognise(cursor: &mut Cursor) -> Option<()> {
    cursor.attempt(private_key).or_else(|| key(cursor))
}

fn key(cursor: &mut Cursor) -> Option<()> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    cursor
        .next_if(|c| c.is_ascii_alphanumeric())
        .filter(|_| !cursor.previous().is_some_and(is_part))?;
    cursor.run(LONGEST, is_part);
    let is_dotted = cursor.taken() == "SG"
        || cursor.taken().starts_with("eyJ")
        || cursor.taken().starts_with("wht_");
    for _ in (0..2).filter(|_| is_dotted) {
        cursor.attempt(|part| {
            part.one_of(".")
                .filter(|_| !part.run(LONGEST, is_part).is_empty())
        });
    }
    let key = Some(cursor.taken()).filter(|key| key.len() >= SHORTEST)?;
    let has = |class: fn(&u8) -> bool| key.bytes().any(|byte| class(&byte));
    let has_prefix = PREFIXES
        .split_whitespace()
        .any(|prefix| key.starts_with(prefix));
    // A slug such as `sk-learn-pipeline-2024` has no long part.
    let has_long_part = key.split(['-', '_', '.']).any(|part| part.len() >= 12);
    if has_prefix && has_long_part {
        return Some(());
    }
    let before = cursor
        .before()
        .trim_end_matches([' ', ':', '=', '"', '\''])
        .trim_end_matches(" is");
    let is_named = cue::is_near(before.rsplit([' ', '\n']).next()?, CUES);
    (is_named && has_long_part && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic))
        .then_some(())
}

fn private_key(cursor: &mut Cursor) -> Option<()> {
    let is_title = |c: char| c.is_ascii_uppercase() || c == ' ';
    cursor.literal("-----BEGIN ")?;
    cursor
        .run(32, is_title)
        .contains("PRIVATE KEY")
        .then(|| cursor.literal("-----"))??;
    cursor.run(LONGEST_PEM, |c| {
        c.is_ascii_alphanumeric() || c.is_ascii_whitespace() || "+/=".contains(c)
    });
    cursor.attempt(|end| {
        end.literal("-----END ")
            .map(|()| end.run(32, is_title))
            .and_then(|_| end.literal("-----"))
    });
    Some(())
}
