//! Makes the many ways to write a character into one, before matching.

use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory, Script};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_normalization::char::{compose, decompose_compatible, is_combining_mark};

use crate::block_break::BLOCK_BREAK;

/// From `a` to `z`. Unicode has no small capital `x`.
const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ";
/// The most accents that a letter has in any spelling. Vietnamese has two.
const MOST_ACCENTS: usize = 2;

/// Each drops invisible characters.
#[derive(Clone, Copy, PartialEq)]
pub enum Fold {
    /// Wide, styled and foreign forms of ASCII become ASCII. All else stays as it is.
    Ascii,
    /// Every compatibility form, case, any run of white space, and decoration. Accents stay, as
    /// combining marks.
    Full,
    /// As `Full`, with each character then made [`loose`].
    Loose,
}

impl Fold {
    /// `previous` is the character before `c`, as it was before it was folded into `out`.
    pub fn push(self, c: char, previous: char, out: &mut String) {
        let keeps_case = self == Self::Ascii;
        match c {
            _ if !keeps_case && (c.is_whitespace() || c == BLOCK_BREAK) => {
                out.extend((!out.ends_with(' ')).then_some(' '));
            }
            _ if c.is_ascii() => out.push(if keeps_case {
                c
            } else {
                c.to_ascii_lowercase()
            }),
            _ if is_invisible(c) => {}
            '\u{2010}'..='\u{2013}' | '\u{2212}' => out.push('-'),
            '\u{2019}' if !keeps_case => out.push('\''),
            // These follow a word, and would lengthen it as letters or digits.
            '™' | '℠' | '🅪' | '🅫' | '🅬' => out.push(c),
            _ if is_footnote(c, previous, out) => out.push(c),
            _ => match digit(c).or_else(|| styled_letter(c)) {
                Some(plain) => self.push(plain, previous, out),
                None if keeps_case => push_if_ascii(c, out),
                None => self.push_caseless(c, previous, out),
            },
        }
    }

    fn push_caseless(self, c: char, previous: char, out: &mut String) {
        // The Greek `Ν` passes for `N`, but its lower case for `v`.
        if previous.is_ascii_uppercase()
            && c.is_uppercase()
            && script(c) == Script::Greek
            && let Some(letter) = look_alike(c)
        {
            return out.push(letter);
        }
        // `İ` would leave an `i` with a second dot.
        decompose_compatible(if c == 'İ' { 'i' } else { c }, |part| {
            // Through upper case, `ß` and `ς` meet `ss` and `σ`.
            for letter in part
                .to_lowercase()
                .flat_map(char::to_uppercase)
                .flat_map(char::to_lowercase)
            {
                if !decorates(letter, out) {
                    let letter = usual_form(letter);
                    out.extend(if self == Self::Loose {
                        loose(letter)
                    } else {
                        Some(letter)
                    });
                }
            }
        });
    }

    pub fn all(self, text: &str) -> String {
        let (mut folded, mut previous) = (String::new(), ' ');
        for c in text.chars() {
            self.push(c, previous, &mut folded);
            previous = c;
        }
        folded.trim().to_owned()
    }
}

fn push_if_ascii(c: char, out: &mut String) {
    let start = out.len();
    decompose_compatible(c, |part| out.push(part));
    if !out.get(start..).is_some_and(str::is_ascii) {
        out.truncate(start);
        out.push(c);
    }
}

fn script(c: char) -> Script {
    CodePointMapData::<Script>::new().get(c)
}

fn is_invisible(c: char) -> bool {
    CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

/// Unicode puts the decimal digits of every script in runs of ten, from zero.
fn digit(c: char) -> Option<char> {
    let categories = CodePointMapData::<GeneralCategory>::new();
    let is_digit = |code: &u32| categories.get32(*code) == GeneralCategory::DecimalNumber;
    let place = (0..=u32::from(c))
        .rev()
        .take_while(is_digit)
        .count()
        .checked_sub(1)?;
    char::from_digit(place as u32 % 10, 10)
}

fn is_superscript(c: char) -> bool {
    matches!(c, '⁰' | '¹' | '²' | '³' | '⁴'..='⁹')
}

fn is_footnote(c: char, previous: char, folded: &str) -> bool {
    is_superscript(c) && (is_word(previous) || folded.ends_with(is_superscript))
}

/// Styles of Latin letters, and of digits, that have no compatibility form.
fn styled_letter(c: char) -> Option<char> {
    let nth = |first_styled: char, first_plain: char| {
        char::from_u32(u32::from(first_plain) + u32::from(c) - u32::from(first_styled))
    };
    match c {
        '🅐'..='🅩' => nth('🅐', 'A'),
        '🅰'..='🆉' => nth('🅰', 'A'),
        '⒜'..='⒵' => nth('⒜', 'a'),
        '❶'..='❾' => nth('❶', '1'),
        '➀'..='➈' => nth('➀', '1'),
        '➊'..='➒' => nth('➊', '1'),
        '⓿' => Some('0'),
        '\u{250}'..='\u{2af}' | '\u{1d00}'..='\u{1d2b}' | '\u{a730}'..='\u{a7af}' => SMALL_CAPITALS
            .chars()
            .zip('a'..='z')
            .find(|(small, _)| *small == c)
            .map(|(_, letter)| letter),
        _ => None,
    }
}

/// Arabic and Persian keyboards give different characters for these letters.
fn usual_form(c: char) -> char {
    match c {
        '\u{649}' | '\u{6cc}' => '\u{64a}',
        '\u{6a9}' => '\u{643}',
        '\u{671}' => '\u{627}',
        _ => c,
    }
}

/// Whether a word can do without `c`: a stroke that stretches it, a mark that any script can take,
/// or a vowel point of a script that usually leaves them out. The vowel signs of Indic scripts and
/// Thai are letters of their words.
pub fn is_optional(c: char) -> bool {
    const POINTED: [Script; 6] = [
        Script::Arabic,
        Script::Cyrillic,
        Script::Hebrew,
        Script::Mandaic,
        Script::Samaritan,
        Script::Syriac,
    ];
    match c {
        _ if c.is_ascii() || is_voicing_mark(c) => false,
        '\u{640}' | '\u{7fa}' | '\u{180a}' => true,
        _ => {
            is_combining_mark(c) && (script(c) == Script::Inherited || POINTED.contains(&script(c)))
        }
    }
}

/// It makes one kana into another.
pub fn is_voicing_mark(c: char) -> bool {
    matches!(c, '\u{3099}' | '\u{309a}')
}

pub fn may_decorate(c: char) -> bool {
    is_combining_mark(c) || is_optional(c)
}

/// Whether `c` only decorates the text before it. An accent, which makes a letter of some alphabet,
/// does not.
pub fn decorates(c: char, before: &str) -> bool {
    if !is_optional(c) {
        // Another script's mark means nothing on a Latin letter or a digit.
        return is_combining_mark(c) && before.ends_with(|base: char| base.is_ascii());
    }
    let base = before
        .chars()
        .rev()
        .take(MOST_ACCENTS)
        .find(|base| !is_combining_mark(*base));
    let is_accent = base.is_some_and(|base| match script(base) {
        Script::Latin => compose(base, c).is_some(),
        // Russian marks stress, and the dots of `ё`, only as a help to the reader.
        Script::Cyrillic => {
            compose(base, c).is_some() && !matches!(base, 'е' | 'Е') && c != '\u{300}'
        }
        // Greek leaves its accents out in capitals.
        _ => false,
    });
    !is_accent
}

/// A fully folded character as a hasty reader takes it: nothing for an accent, and the Latin letter
/// for a look-alike.
pub fn loose(c: char) -> Option<char> {
    match c {
        _ if c.is_ascii() => Some(c),
        _ if is_optional(c) => None,
        '🇦'..='🇿' => char::from_u32(u32::from('a') + u32::from(c) - u32::from('🇦')),
        _ => Some(
            look_alike(c)
                .or_else(|| c.to_uppercase().find_map(look_alike))
                .unwrap_or(c),
        ),
    }
}

/// The lower case of the Latin letter that Unicode's list of confusables gives for a letter.
fn look_alike(c: char) -> Option<char> {
    if ![
        Script::Latin,
        Script::Greek,
        Script::Cyrillic,
        Script::Armenian,
        Script::Cherokee,
    ]
    .contains(&script(c))
    {
        return None;
    }
    let mut buffer = [0; 4];
    let mut skeleton = unicode_security::skeleton(c.encode_utf8(&mut buffer))
        .filter(|part| !is_combining_mark(*part));
    match (skeleton.next()?, skeleton.next()) {
        // The list has `l` for every upright stroke.
        ('l', None) if c.is_uppercase() => Some('i'),
        (letter, None) if letter.is_ascii_alphabetic() => Some(letter.to_ascii_lowercase()),
        _ => None,
    }
}

/// Whether a word goes on through `c`. Where a script puts no space before a word's ending, any
/// place is a boundary.
pub fn is_word(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    let is_unspaced = matches!(
        u32::from(c),
        0xe00..=0x11ff | 0x1780..=0x17ff | 0x2e80..=0x9fff | 0xac00..=0xd7ff | 0xf900..=0xfaff | 0xff66..=0xff9f
            | 0x20000..=0x3ffff
    );
    !is_unspaced && !is_superscript(c) && (c.is_alphanumeric() || is_combining_mark(c))
}
