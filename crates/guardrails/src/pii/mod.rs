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

use whorl_types::guardrails::Pii;

pub(crate) use self::allow::Allowed;
use crate::cursor::Cursor;
use crate::fold::is_word;

/// Leaves the cursor at the end of what it has recognised.
type Recogniser = fn(&mut Cursor) -> Option<()>;

fn recogniser(kind: Pii) -> Option<Recogniser> {
    Some(match kind {
        Pii::Email => email::recognise,
        Pii::ApiKey => api_key::recognise,
        Pii::Iban => iban::recognise,
        Pii::IpAddress => ip_address::recognise,
        Pii::UsSsn => us_ssn::recognise,
        Pii::CreditCard => card::recognise,
        Pii::Phone => phone::recognise,
        Pii::Person | Pii::Location => return None,
    })
}

/// The name of the first of `types` that starts at the cursor, which is left at its end.
pub(crate) fn recognise(types: &[Pii], cursor: &mut Cursor) -> Option<String> {
    let first = cursor.peek()?;
    let may_start = if is_word(first) {
        cursor.starts_word()
    } else {
        "+(:-".contains(first)
    };
    if !may_start {
        return None;
    }

    let fits = |kind: &&Pii| {
        recogniser(**kind)
            .and_then(|recognise| cursor.attempt(recognise))
            .is_some()
    };
    types.iter().find(fits).map(|kind| kind.name().to_owned())
}
