//! Checks an agent's answer against the passages that it has found, as `/v1/generate` does.

use serde::{Deserialize, Serialize};
use whorl_definitions::state::AnswerCheck;
use whorl_protocol::neutral::Finish;
use whorl_types::common::Policy;
use whorl_types::documents::{Attributes, Breakdown, Hit, Passage};
use whorl_types::questions::{Checking, Completion, FinishReason, Review, Written};
use whorl_types::{Result, answer_json};

use crate::agent::progress::{Progress, Step};
use crate::context::Context;

/// All that the check needs, which a run keeps until it has answered.
#[derive(Deserialize, Serialize)]
pub struct Grounds {
    /// The user's message.
    question: String,
    passages: Vec<Found>,
}

/// A passage, as a checkpoint holds it.
#[derive(Deserialize, Serialize)]
struct Found {
    tenant: String,
    namespace: String,
    document_id: String,
    version: u32,
    title: Option<String>,
    url: Option<String>,
    start: u32,
    end: u32,
    text: String,
    page: Option<u32>,
    headings: Vec<String>,
    table_head: Option<String>,
    lead_in: Option<String>,
    score: f64,
}

impl Grounds {
    pub fn new(question: String) -> Self {
        Self {
            question,
            passages: Vec::new(),
        }
    }

    pub fn add(&mut self, hits: Vec<Hit>) {
        self.passages.extend(hits.into_iter().map(Found::from));
    }
}

/// The policy of the agent's answer, if that is checked.
fn policy(context: Context<'_>, progress: &Progress) -> Option<Policy> {
    let usual = || context.ports.settings.policy_of(context.caller);
    let agent = &progress.agent;
    agent
        .is_checked()
        .then(|| agent.policy.unwrap_or_else(usual))
}

/// Whether the client may see the model's text before it is checked.
pub fn shows_drafts(context: Context<'_>, progress: &Progress) -> bool {
    policy(context, progress).is_none_or(|it| it == Policy::Annotate)
}

/// Checks the last step's text, if the agent asks for that, and leaves what may be shown of it.
pub async fn release(context: Context<'_>, progress: &mut Progress, step: &mut Step) -> Result<()> {
    let (Some(policy), Some(grounds)) = (policy(context, progress), &progress.grounds) else {
        return Ok(());
    };
    let review = Review {
        written: Written {
            question: grounds.question.clone(),
            text: step.text.clone(),
        },
        finish_reason: match step.finish {
            Finish::Length => FinishReason::Length,
            Finish::ContentFilter => FinishReason::ContentFilter,
            Finish::Stop | Finish::ToolCalls => FinishReason::Stop,
        },
        hits: grounds.passages.iter().map(Hit::from).collect(),
        checking: Checking {
            checker: progress.agent.checker,
            cascade: None,
        },
        policy,
    };

    let caller = progress.caller_for(&context.renewed().await?, 1);
    let (reviewed, report) = context.ports.documents.review(caller, review).await?;
    progress.spent += context.charge(report);

    let Completion {
        verification,
        cited,
        ..
    } = reviewed.completion;
    step.text = reviewed.answer;
    progress.grounds = None;
    progress.verification = Some(AnswerCheck {
        status: verification.status,
        claims: answer_json::claims(&verification.claims).into(),
        withheld: verification.withheld,
        cited_answer: cited,
        evidence: answer_json::evidence(&reviewed.evidence).into(),
        sources: verification.sources(&reviewed.evidence),
        checker_failure: verification.checker_failure(),
    });
    Ok(())
}

impl From<Hit> for Found {
    fn from(Hit { passage, score, .. }: Hit) -> Self {
        Self {
            tenant: passage.tenant,
            namespace: passage.namespace,
            document_id: passage.document_id,
            version: passage.version,
            title: passage.attributes.title,
            url: passage.attributes.url,
            start: passage.start,
            end: passage.end,
            text: passage.text,
            page: passage.page,
            headings: passage.headings,
            table_head: passage.table_head,
            lead_in: passage.lead_in,
            score,
        }
    }
}

impl From<&Found> for Hit {
    fn from(found: &Found) -> Self {
        let passage = Passage {
            tenant: found.tenant.clone(),
            namespace: found.namespace.clone(),
            document_id: found.document_id.clone(),
            version: found.version,
            // No check reads it.
            stored_at: 0,
            attributes: Attributes {
                title: found.title.clone(),
                url: found.url.clone(),
                ..Attributes::default()
            },
            start: found.start,
            end: found.end,
            text: found.text.clone(),
            page: found.page,
            headings: found.headings.clone(),
            table_head: found.table_head.clone(),
            lead_in: found.lead_in.clone(),
        };
        // Only a search reads the parts of a score.
        let breakdown = Breakdown {
            keyword: None,
            vector: None,
            is_embedded: false,
            rerank: None,
            coverage: 0.0,
            relevance: found.score,
            importance: 0.0,
            recency: 0.0,
        };
        Self {
            passage,
            score: found.score,
            breakdown,
            parent: None,
        }
    }
}
