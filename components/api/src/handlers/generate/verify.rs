//! `POST /v1/verify`.

use serde::Deserialize;
use whorl_types::questions::{Checking, Subject};
use whorl_types::settings::Checker;

use super::show;
use crate::bindings::whorl::generate::verifying;
use crate::error::{ApiError, Result};
use crate::input::{self, Strings};
use crate::reply::Reply;
use crate::request::Request;
use crate::trace::Trace;
use crate::view;

const LONGEST_ANSWER: usize = 128 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    claims: Option<Vec<String>>,
    answer: Option<String>,
    evidence: Strings,
    checker: Option<Checker>,
    cascade: Option<bool>,
}

pub async fn verify(request: &Request, trace: Trace) -> Result<Reply> {
    let Body {
        claims,
        answer,
        evidence,
        checker,
        cascade,
    } = request.json()?;
    let subject = match (claims, answer) {
        (Some(claims), None) if !claims.is_empty() => Subject::Claims(
            claims
                .into_iter()
                .map(|claim| input::text("claims", claim, LONGEST_ANSWER))
                .collect::<Result<_>>()?,
        ),
        (None, Some(answer)) => Subject::Answer(input::text("answer", answer, LONGEST_ANSWER)?),
        _ => {
            return Err(ApiError::invalid(
                "give either `answer`, or one or more `claims`",
            ));
        }
    };
    let evidence = Vec::from(evidence);
    input::within(
        "the number of passages in `evidence`",
        evidence.len(),
        0..=1000,
    )?;
    let (verification, report) = verifying::verify(
        trace.caller.clone(),
        subject,
        evidence,
        Checking { checker, cascade },
    )
    .await?;
    Ok(Reply::ok(&view::joined(
        show::verification(&verification),
        trace.close(report).await,
    )))
}
