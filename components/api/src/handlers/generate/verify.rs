//! `POST /v1/verify`.

use serde::Deserialize;
use whorl_definitions::json::Texts;
use whorl_types::answer_json;
use whorl_types::common::Checker;
use whorl_types::questions::{Checking, Subject, Written};

use crate::bindings::whorl::generate::verifying;
use crate::error::{ApiError, Result};
use crate::input;
use crate::reply::Reply;
use crate::request::Request;
use crate::trace::Trace;
use crate::view;

const LONGEST_QUESTION: usize = 16 << 10;
const LONGEST_ANSWER: usize = 128 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    claims: Option<Vec<String>>,
    answer: Option<String>,
    question: Option<String>,
    evidence: Texts,
    checker: Option<Checker>,
    cascade: Option<bool>,
}

pub async fn verify(request: &Request, trace: Trace) -> Result<Reply> {
    let Body {
        claims,
        answer,
        question,
        evidence,
        checker,
        cascade,
    } = request.json()?;
    let subject = match (claims, answer) {
        (Some(_), None) if question.is_some() => {
            return Err(ApiError::invalid(
                "`question` goes with `answer`, and not with `claims`",
            ));
        }
        (Some(claims), None) if !claims.is_empty() => Subject::Claims(
            claims
                .into_iter()
                .map(|claim| input::text("claims", claim, LONGEST_ANSWER))
                .collect::<Result<_>>()?,
        ),
        (None, Some(answer)) => Subject::Answer(Written {
            question: question
                .map(|it| input::text("question", it, LONGEST_QUESTION))
                .transpose()?
                .unwrap_or_default(),
            text: input::text("answer", answer, LONGEST_ANSWER)?,
        }),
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
        answer_json::verification(&verification),
        trace.close(report).await,
    )))
}
