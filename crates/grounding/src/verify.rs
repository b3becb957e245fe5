//! The flow behind `POST /v1/verify`.

use std::ops::Range;

use whorl_ports::TimeSlice;
use whorl_text::{code_points, pieces};
use whorl_types::Error;
use whorl_types::answers::Verification;
use whorl_types::common::{Caller, Report};
use whorl_types::questions::{Checking, Subject, Written};

use crate::check::{Method, Verifier};
use crate::index::Index;
use crate::ports::Ports;
use crate::statements::{self, Assertion, Form, Role};
use crate::{markers, verdicts};

const MOST_CLAIMS: usize = 200;
const LONGEST_CLAIM: usize = 4096;

/// An assertion, with its words and their place in code points as the client sent them.
struct Placed {
    assertion: Assertion,
    text: String,
    place: Range<u32>,
}

/// What there is to check in a subject.
#[derive(Default)]
struct Found {
    placed: Vec<Placed>,
    has_disclaimer: bool,
}

/// Checks the claims of `subject` against passages, which get the markers 1, 2 and so on.
pub async fn verify(
    ports: Ports,
    caller: Caller,
    subject: Subject,
    evidence: Vec<String>,
    checking: Checking,
) -> Result<(Verification, Report), Error> {
    let method = Method::new(ports.settings, &caller, checking)?;
    let slice = &mut TimeSlice::start(ports.system);
    let (found, question) = match &subject {
        Subject::Claims(claims) => (Found::of_claims(claims, slice).await?, ""),
        Subject::Answer(written) => (
            Found::in_answer(written, slice).await?,
            written.question.as_str(),
        ),
    };

    let index = Index::of_texts(evidence, slice).await;
    let mut verifier = Verifier::new(ports, method, caller, index, question);
    let assertions = Vec::from_iter(found.placed.iter().map(|it| &it.assertion));
    let decisions = verifier.check(&assertions, slice).await;

    let each = decisions.into_iter().zip(found.placed);
    let claims = Vec::from_iter(
        each.filter_map(|(decision, it)| Some(decision?.into_claim(it.text, it.place))),
    );
    let verdicts = Vec::from_iter(claims.iter().map(|it| it.verdict));
    let status = verdicts::status(&verdicts, found.has_disclaimer);
    Ok((
        Verification {
            status,
            claims,
            withheld: 0,
        },
        verifier.finish(slice).await,
    ))
}

impl Found {
    async fn of_claims(claims: &[String], slice: &mut TimeSlice) -> Result<Self, Error> {
        let mut found = Self::default();
        for text in claims {
            found.add(Assertion::of(text), text, 0..code_points(text))?;
            slice.yield_if_spent().await;
        }
        Ok(found)
    }

    async fn in_answer(
        Written { question, text }: &Written,
        slice: &mut TimeSlice,
    ) -> Result<Self, Error> {
        let mut found = Self::default();
        for statement in statements::parse(text, question) {
            found.has_disclaimer |= statement.role == Role::Disclaimer;
            if let Some(assertion) = statement.assertion
                && let Some(piece) = pieces(text, [statement.sentence]).next()
            {
                found.add(assertion, piece.text, piece.code_points)?;
            }
            slice.yield_if_spent().await;
        }
        Ok(found)
    }

    /// Adds one more, unless that passes a limit. Code is only searched for, and may be long.
    fn add(&mut self, assertion: Assertion, written: &str, place: Range<u32>) -> Result<(), Error> {
        let is_code = assertion.form == Form::Code;
        if !is_code && assertion.text.len() > LONGEST_CLAIM || self.placed.len() == MOST_CLAIMS {
            return Err(Error::InvalidRequest(format!(
                "one call checks up to {MOST_CLAIMS} claims of up to {LONGEST_CLAIM} bytes"
            )));
        }
        let text = if is_code {
            written.to_owned()
        } else {
            markers::remove(written)
        };
        self.placed.push(Placed {
            assertion,
            text,
            place,
        });
        Ok(())
    }
}
