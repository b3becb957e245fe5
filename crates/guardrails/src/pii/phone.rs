//! Phone numbers of any country, by their form and the words around them.
//!
//! One with a country code, or in a form that little else has, stands alone. Any other run of 7 to
//! 15 digits needs a word such as `call` nearby, and is missed without one. It does not check that
//! a number is in service.

use super::cue;
use crate::cursor::Cursor;

const CUES: &str = "phon* telephon* tel ph mob mobile* cell* fax* call* dial* ring text texts sms \
    messag* whatsapp reach* contact* answer* hotline landline desk office voicemail telefon* \
    handy* ruf* anruf* téléphon* tél portable appel* teléfon* móvil celular llam* cellulare \
    telefoon* телефон* тел 电话* 手机* 電話* 携帯* 전화*";
const OTHER_CUES: &str = "order invoice account ticket tracking reference ref id serial license \
    licence passport zip postcode isbn sku address amount total";
const LABELS: [&str; 7] = ["office", "fax", "mobile", "cell", "home", "work", "phone"];
const MOST_DIGITS: usize = 15;

#[derive(Default)]
struct Number<'a> {
    groups: Vec<&'a str>,
    joints: String,
    has_plus: bool,
    has_area_code: bool,
}

pub fn recognise(cursor: &mut Cursor) -> Option<()> {
    cursor
        .peek()
        .filter(|c| c.is_ascii_digit() || "+(".contains(*c))?;
    let number = Number::read(cursor)?;
    let has_extension = cursor.attempt(extension).is_some();
    let is_alone = cursor.starts_number("-./,:") && cursor.ends_number("-./:");
    let is_money = cursor.before().trim_end().ends_with(['$', '€', '£', '¥']);
    (is_alone
        && !is_money
        && (7..=MOST_DIGITS).contains(&number.length())
        && !number.is_date_or_decimal())
    .then_some(())?;
    if number.has_plus && number.is_international() || number.is_north_american() {
        return Some(());
    }
    let starts_here =
        cursor.starts_number(" ") || number.joints.contains(['-', '.']) || number.has_area_code;
    let is_likely = || {
        number.is_national() || number.is_international() || has_extension || is_labelled(*cursor)
    };
    (starts_here && cue::nearest(cursor.before(), CUES, OTHER_CUES).unwrap_or_else(is_likely))
        .then_some(())
}

impl<'a> Number<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Option<Self> {
        let mut number = Self {
            has_plus: cursor.one_of("+").is_some(),
            ..Self::default()
        };
        while cursor.attempt(|cursor| number.read_group(cursor)).is_some() {}
        (!number.groups.is_empty()).then_some(number)
    }

    fn read_group(&mut self, cursor: &mut Cursor<'a>) -> Option<()> {
        let joint = if self.groups.is_empty() {
            None
        } else {
            cursor.one_of(" -./")
        };
        // A space after a whole number in another style starts something else.
        let is_whole =
            self.length() >= 10 && self.joints.ends_with(['-', '.']) || self.length() >= 12;
        (joint != Some(' ') || !is_whole || self.has_plus && self.length() < 11).then_some(())?;
        let is_bracketed = self.groups.len() < 2 && cursor.one_of("(").is_some();
        let has_plus = is_bracketed && self.groups.is_empty() && cursor.one_of("+").is_some();
        let group = cursor
            .digits(MOST_DIGITS)
            .filter(|group| self.length() + group.len() <= MOST_DIGITS)?;
        if is_bracketed {
            // A citation's `(2019)` is no area code.
            cursor
                .one_of(")")
                .filter(|_| group.len() <= 3 || group.starts_with('0'))?;
        } else if joint == Some(' ') && !cursor.ends_word() && { *cursor }
            .attempt(extension)
            .is_none()
        {
            return None;
        }
        self.groups.push(group);
        self.joints.extend(joint);
        (self.has_plus, self.has_area_code) = (
            self.has_plus || has_plus,
            self.has_area_code || is_bracketed,
        );
        Some(())
    }

    fn length(&self) -> usize {
        self.groups.iter().map(|group| group.len()).sum()
    }

    fn shape(&self) -> Vec<usize> {
        self.groups.iter().map(|group| group.len()).collect()
    }

    fn starts_with(&self, start: &str) -> bool {
        self.groups
            .first()
            .is_some_and(|first| first.starts_with(start))
    }

    fn is_date_or_decimal(&self) -> bool {
        let is_year = |at: usize| {
            self.groups
                .get(at)
                .is_some_and(|year| ("1900".."2100").contains(year))
        };
        match self.shape().as_slice() {
            _ if self.has_plus && self.joints != "." || self.has_area_code => false,
            [_, _] if self.joints == "." => !self.has_plus || self.length() < 11,
            [4, 4] => is_year(0) && is_year(1),
            [4, 1 | 2, 1 | 2, ..] => is_year(0) && !self.joints.starts_with(' '),
            [1 | 2, 1 | 2, 4, ..] => is_year(2) && !self.joints.starts_with(' '),
            _ => false,
        }
    }

    fn is_international(&self) -> bool {
        let has_exit_code =
            self.starts_with("00") && !self.starts_with("000") && self.groups.len() > 2;
        self.has_plus && self.length() >= 8 && !self.starts_with("0")
            || has_exit_code && self.length() >= 11
    }

    fn is_north_american(&self) -> bool {
        let shape = self.shape();
        shape == [3, 3, 4] || shape == [1, 3, 3, 4] && self.starts_with("1")
    }

    /// With an area code in brackets, or the `0` that most countries dial before one.
    fn is_national(&self) -> bool {
        let fewest = if self.groups.len() > 2 { 9 } else { 10 };
        self.has_area_code && self.length() >= 8
            || self.starts_with("0")
                && !self.starts_with("00")
                && (fewest..=12).contains(&self.length())
    }
}

fn extension(cursor: &mut Cursor) -> Option<()> {
    cursor.one_of(" ");
    cursor.literal("ext").or_else(|| cursor.literal("x"))?;
    cursor.run(2, |c| ". ".contains(c));
    cursor.digits(6).map(drop)
}

/// As in a signature's `555 0123 (fax)`.
fn is_labelled(mut cursor: Cursor) -> bool {
    cursor.run(3, |c| " -(".contains(c));
    LABELS.contains(
        &cursor
            .run(7, char::is_alphabetic)
            .to_ascii_lowercase()
            .as_str(),
    )
}
