//! US social security numbers. Without dashes, or in a range that is never issued, one needs a word
//! that names it.

use super::cue;
use crate::cursor::Cursor;

const CUES: &str = "ssn ssns social itin taxpayer";

pub fn recognise(cursor: &mut Cursor) -> Option<()> {
    let area = cursor.digits(3)?;
    let joint = cursor.one_of("- .");
    let group = cursor.digits(2)?;
    let serial = (cursor.one_of("- .") == joint).then(|| cursor.digits(4))??;
    let is_alone = cursor.starts_number("-.") && cursor.ends_number("-.");
    (area.len() + group.len() + serial.len() == 9 && is_alone).then_some(())?;
    let is_issued =
        !matches!(area, "000" | "666") && area < "900" && group != "00" && serial != "0000";
    (joint == Some('-') && is_issued || cue::is_near(cursor.before(), CUES)).then_some(())
}
