//! The pipeline behind `POST /v1/verify`.

use whorl_text::pieces;
use whorl_types::Error;
use whorl_types::answers::{Claim, Verification};
use whorl_types::common::{Caller, Report};
use whorl_types::settings::Settings;

use crate::Result;
use crate::check::source::Source;
use crate::check::{self, Method, Verifier};
use crate::claims::{self, Assertion};
use whorl_types::questions::{Checking, Subject};

const MOST_CLAIMS: usize = 200;
const LONGEST_CLAIM: usize = 4096;

pub async fn verify(
    settings: &'static Settings,
    caller: Caller,
    subject: Subject,
    evidence: Vec<String>,
    checking: Checking,
) -> Result<(Verification, Report)> {
    let method = Method::new(settings, checking)?;
    let placed: Vec<_> = match &subject {
        Subject::Claims(claims) => {
            claims.iter().map(|text| (Assertion::of(text), text.as_str(), 0..text.chars().count() as u32)).collect()
        }
        Subject::Answer(answer) => {
            let (assertions, places): (Vec<_>, Vec<_>) =
                claims::statements(answer).into_iter().filter_map(|it| Some((it.assertion?, it.sentence))).unzip();
            assertions
                .into_iter()
                .zip(pieces(answer, places))
                .map(|(assertion, piece)| (assertion, piece.text, piece.code_points))
                .collect()
        }
    };
    if placed.len() > MOST_CLAIMS || placed.iter().any(|(it, ..)| !it.is_code && it.text.len() > LONGEST_CLAIM) {
        return Err(Error::InvalidRequest(format!(
            "one call checks up to {MOST_CLAIMS} claims of up to {LONGEST_CLAIM} bytes"
        )));
    }
    let mut verifier = Verifier::new(method, &caller, Source::of_texts(evidence));
    let checked = verifier.check(&placed.iter().map(|(assertion, ..)| assertion).collect::<Vec<_>>()).await;
    let place = |(claim, (_, text, at)): (Claim, (_, &str, std::ops::Range<u32>))| Claim {
        text: text.to_owned(),
        start: at.start,
        end: at.end,
        ..claim
    };
    let claims: Vec<_> = checked.into_iter().zip(placed).map(place).collect();
    let status = check::status(&claims.iter().map(|claim| claim.verdict).collect::<Vec<_>>());
    Ok((Verification { status, claims, withheld: 0 }, verifier.report))
}
