//! IPv4 and IPv6 addresses. It takes a version of four parts for one, unless a word before it says
//! otherwise.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::cue;
use crate::cursor::Cursor;

const VERSIONS: &str = "version* release build section firmware";
/// A shorter one, such as `1::2`, is more often code.
const SHORTEST_V6: usize = 7;

pub fn recognise(cursor: &mut Cursor) -> Option<()> {
    cursor.attempt(v4).or_else(|| v6(cursor))
}

fn v4(cursor: &mut Cursor) -> Option<()> {
    cursor.digits(3)?;
    (0..3).try_for_each(|_| cursor.one_of(".").and_then(|_| cursor.digits(3)).map(drop))?;
    cursor.taken().parse::<Ipv4Addr>().ok()?;
    let is_version = cue::is_near(cursor.before().trim_end().rsplit(' ').next()?, VERSIONS);
    (cursor.starts_number(".") && cursor.ends_number(".") && !is_version).then_some(())
}

fn v6(cursor: &mut Cursor) -> Option<()> {
    cursor.run(4, |c| c.is_ascii_hexdigit());
    let (mut reader, mut found) = (*cursor, None);
    reader.peek().filter(|c| *c == ':')?;
    while reader.taken().len() < 45 && reader.one_of(":.").is_some() {
        reader.run(4, |c| c.is_ascii_hexdigit());
        let text = reader.taken();
        let is_likely = text.len() >= SHORTEST_V6 && text.contains(|c: char| c.is_ascii_digit());
        if is_likely && reader.ends_word() && text.parse::<Ipv6Addr>().is_ok() {
            (*cursor, found) = (reader, Some(()));
        }
    }
    found
}
