//! Personal data that has a form. Each recogniser's module says what it misses.

mod allow;
mod api_key;
mod card;
mod cue;
mod email;
mod iban;
mod ip_address;
mod phone;
mod us_ssn;

use serde::{Deserialize, Serialize};

pub(crate) use self::allow::Allowed;
use crate::cursor::Cursor;
use crate::fold::is_word;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Pii {
    Email,
    ApiKey,
    Iban,
    IpAddress,
    UsSsn,
    CreditCard,
    Phone,
    Person,
    Location,
}

use Pii::*;

/// Leaves the cursor at the end of what it has recognised.
type Recogniser = fn(&mut Cursor) -> Option<()>;

impl Pii {
    /// Those that are chosen, or all. Where two fit, the earlier wins.
    pub fn among(chosen: Option<&[Self]>) -> impl Iterator<Item = Self> {
        let all = [Email, ApiKey, Iban, IpAddress, UsSsn, CreditCard, Phone, Person, Location];
        all.into_iter().filter(move |kind| chosen.is_none_or(|chosen| chosen.contains(kind)))
    }

    pub fn name(self) -> &'static str {
        match self {
            Email => "email",
            ApiKey => "api_key",
            Iban => "iban",
            IpAddress => "ip_address",
            UsSsn => "us_ssn",
            CreditCard => "credit_card",
            Phone => "phone",
            Person => "person",
            Location => "location",
        }
    }

    pub fn needs_ner(self) -> bool {
        self.recogniser().is_none()
    }

    fn recogniser(self) -> Option<Recogniser> {
        Some(match self {
            Email => email::recognise,
            ApiKey => api_key::recognise,
            Iban => iban::recognise,
            IpAddress => ip_address::recognise,
            UsSsn => us_ssn::recognise,
            CreditCard => card::recognise,
            Phone => phone::recognise,
            Person | Location => return None,
        })
    }
}

pub(crate) fn recognise(types: &[Pii], cursor: &mut Cursor) -> Option<String> {
    let first = cursor.peek()?;
    let may_start = if is_word(first) { cursor.starts_word() } else { "+(:-".contains(first) };
    let fits = |kind: &&Pii| kind.recogniser().and_then(|recognise| cursor.attempt(recognise)).is_some();
    may_start.then(|| types.iter().find(fits))?.map(|kind| kind.name().to_owned())
}
