//! The flow behind `POST /v1/verify`.

use whorl_ports::TimeSlice;
use whorl_text::pieces;
use whorl_types::Error;
use whorl_types::answers::Verification;
use whorl_types::common::{Caller, Report};
use whorl_types::questions::{Checking, Subject};

use crate::check::{Method, Verifier};
use crate::index::Index;
use crate::ports::Ports;
use crate::statements::{self, Assertion, Content};
use crate::verdicts;

const MOST_CLAIMS: usize = 200;
const LONGEST_CLAIM: usize = 4096;

/// An assertion, with its words and their start in code points as the client sent them.
struct Placed<'a> {
    assertion: Assertion,
    text: &'a str,
    start: u32,
}

/// Checks the claims of `subject` against passages, which get the markers 1, 2 and so on.
pub async fn verify(
    ports: Ports,
    caller: Caller,
    subject: Subject,
    evidence: Vec<String>,
    checking: Checking,
) -> Result<(Verification, Report), Error> {
    let method = Method::new(ports.settings, checking)?;
    let slice = &mut TimeSlice::start(ports.system);
    let placed = read(&subject, slice).await?;

    let mut verifier = Verifier::new(
        ports,
        method,
        caller,
        Index::of_texts(evidence, slice).await,
    );
    let assertions: Vec<_> = placed.iter().map(|it| &it.assertion).collect();
    let decisions = verifier.check(&assertions, slice).await;

    let status = verdicts::status(&decisions.iter().map(|it| it.verdict).collect::<Vec<_>>());
    let claims = decisions
        .into_iter()
        .zip(placed)
        .map(|(decision, it)| decision.into_claim(it.text, it.start))
        .collect();
    Ok((
        Verification {
            status,
            claims,
            withheld: 0,
        },
        verifier.finish(slice).await,
    ))
}

async fn read<'a>(subject: &'a Subject, slice: &mut TimeSlice) -> Result<Vec<Placed<'a>>, Error> {
    let mut placed = Vec::new();
    match subject {
        Subject::Claims(claims) => {
            for text in claims {
                admit(
                    &mut placed,
                    Placed {
                        assertion: Assertion::of(text),
                        text,
                        start: 0,
                    },
                )?;
                slice.yield_if_spent().await;
            }
        }
        Subject::Answer(answer) => {
            for statement in statements::parse(answer) {
                if let Content::Assertion(assertion) = statement.content
                    && let Some(piece) = pieces(answer, [statement.sentence]).next()
                {
                    admit(
                        &mut placed,
                        Placed {
                            assertion,
                            text: piece.text,
                            start: piece.code_points.start,
                        },
                    )?;
                }
                slice.yield_if_spent().await;
            }
        }
    }
    Ok(placed)
}

/// Adds one more, unless that passes a limit. Code is only searched for, and may be long.
fn admit<'a>(placed: &mut Vec<Placed<'a>>, next: Placed<'a>) -> Result<(), Error> {
    let is_too_long = !next.assertion.is_code && next.assertion.text.len() > LONGEST_CLAIM;
    if is_too_long || placed.len() == MOST_CLAIMS {
        return Err(Error::InvalidRequest(format!(
            "one call checks up to {MOST_CLAIMS} claims of up to {LONGEST_CLAIM} bytes"
        )));
    }
    placed.push(next);
    Ok(())
}
