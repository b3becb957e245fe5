//! An answer from its evidence to its trace, in whatever form its client gets it.

use serde_json::{Value, json};
use whorl_guest::streams::Source;
use whorl_telemetry::answer;
use whorl_types::answer_json;
use whorl_types::answers::Evidence;
use whorl_types::assistant::Keeping;
use whorl_types::calls::Head;
use whorl_types::common::Usage;
use whorl_types::questions::{Completion, Ending, FinishReason, Piece, Question};
use whorl_types::telemetry::{AnswerSummary, CallSummary, PlanSummary, Work};
use wit_bindgen::FutureReader;

use crate::bindings::whorl::generate::assisting::{self, Answer};
use crate::error::{ApiError, Result};
use crate::events::Stop;
use crate::trace::Trace;
use crate::view;

pub struct Underway {
    pub trace: Trace,
    pub model: String,
    pub evidence: Vec<Evidence>,
    /// For the trace.
    plan: PlanSummary,
    pieces: Source<Piece>,
    ending: FutureReader<Ending>,
}

pub struct Concluded {
    pub verification: Value,
    pub summary: Value,
    pub finish_reason: FinishReason,
    pub usage: Usage,
}

impl Underway {
    pub async fn start(
        question: Question,
        keeping: Keeping,
        mut trace: Trace,
    ) -> Result<(Self, Stop)> {
        let (stop, signal) = Stop::new();
        let asked = assisting::ask(trace.caller.clone(), question, keeping, signal).await;
        let (answer, is_private) = trace.unless_refused(asked).await?;
        let Answer {
            model,
            prompt_model,
            evidence,
            candidates,
            pieces,
            ending,
        } = answer;
        // Every key of the tenant can read a trace.
        if is_private {
            trace.drop_texts();
        }
        trace.rest_on(whorl_types::sources::of_passages(
            evidence.iter().map(|it| &it.hit.passage),
        ));
        let plan = answer::plan(prompt_model, &evidence, &candidates);
        Ok((
            Self {
                trace,
                model,
                evidence,
                plan,
                pieces: pieces.into(),
                ending,
            },
            stop,
        ))
    }

    pub fn shown_evidence(&self) -> Value {
        answer_json::evidence(&self.evidence)
    }

    pub async fn next(&mut self) -> Option<Vec<Piece>> {
        let pieces = self.pieces.next().await?;
        if let Some(texts) = &mut self.trace.texts {
            pieces
                .iter()
                .for_each(|piece| texts.add_answer(&piece.text));
        }
        Some(pieces)
    }

    /// Stores the trace, so that its id resolves by the time the client sees it.
    pub async fn conclude(self) -> Result<Concluded> {
        let Ending {
            result,
            cache_hit,
            report,
        } = self.ending.await;
        self.trace.rest_on(report.sources);
        let head = Head {
            model: self.model,
            cache_hit,
            warnings: report.warnings,
        };
        let call = CallSummary {
            head,
            usage: report.usage,
        };
        let known = view::call(&call);

        let result = result.map_err(ApiError::from);
        let verification = result
            .as_ref()
            .ok()
            .map(|completion| answer::verification(&completion.verification));
        let work = Work::Answer(AnswerSummary {
            call,
            plan: self.plan,
            verification,
        });
        self.trace
            .store(work, report.spans, result.as_ref().err())
            .await;

        let Completion {
            verification,
            cited,
            finish_reason,
        } = result?;
        Ok(Concluded {
            verification: view::joined(
                answer_json::verification(&verification),
                json!({"cited_answer": cited}),
            ),
            summary: view::joined(
                known,
                json!({"finish_reason": finish_reason.name(), "trace_id": self.trace.caller.trace_id}),
            ),
            finish_reason,
            usage: report.usage,
        })
    }
}
