//! The flow behind `POST /v1/generate`.

use futures::channel::{mpsc, oneshot};
use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;
use futures::{FutureExt, SinkExt, StreamExt};
use whorl_ports::TimeSlice;
use whorl_ports::models::Stop;
use whorl_types::answers::Evidence;
use whorl_types::common::{CachePolicy, Caller, Report};
use whorl_types::questions::{Candidate, Completion, Ending, FinishReason, Piece, Question};
use whorl_types::settings::Model;
use whorl_types::{EXTRACTIVE, Error, sources};

use crate::check::{Method, Verifier};
use crate::draft::Draft;
use crate::guard::{self, Redacted};
use crate::index::Index;
use crate::ports::Ports;
use crate::release::{Release, Released};
use crate::search::search;
use crate::statements::Statement;
use crate::{budget, extractive, plan, prompt, request};

/// An answer whose evidence is chosen and whose budget is reserved.
pub struct Answer {
    /// The model that writes it.
    pub model: String,
    /// The version of the frame around the evidence.
    pub prompt_version: &'static str,
    /// As the client may see it.
    pub evidence: Vec<Evidence>,
    /// Every hit, with whether it became evidence.
    pub candidates: Vec<Candidate>,
    /// The answer as it is released. Dropping this hangs up on the model.
    pub pieces: LocalBoxStream<'static, Vec<Piece>>,
    /// Resolves after `pieces` has ended or been dropped.
    pub ending: LocalBoxFuture<'static, Ending>,
}

/// Plans the evidence and starts the answer. An error means that no model has begun to write it.
pub async fn ask(
    ports: Ports,
    caller: Caller,
    mut question: Question,
    stop: Stop,
) -> Result<Answer, Error> {
    let settings = ports.settings;
    let name = question
        .model
        .clone()
        .unwrap_or_else(|| settings.default_model.clone());
    let model = if name == EXTRACTIVE {
        None
    } else {
        Some(settings.model(&name)?)
    };
    let method = Method::new(settings, question.checking)?;
    let release = Release::new(
        question.policy.unwrap_or(settings.answers.policy),
        question.by_sentence,
    );

    let mut budget = question
        .evidence_tokens
        .unwrap_or(settings.answers.evidence_tokens);
    if let Some(model) = model {
        budget = budget::fit(model, &mut question, budget)?;
    }

    let mut report = guard::question(ports.screening, &caller, &question).await?;
    let candidates = search(ports, &caller, &question, model, budget, &mut report).await?;
    let stored = plan::used(&candidates);
    // The answer rests on its evidence, and not on the hits that were passed over.
    report.sources = sources::of_passages(stored.iter().map(|it| &it.hit.passage));

    let (shown, screened) = guard::evidence(ports.screening, &caller, &stored).await?;
    report.add(screened);
    let mut slice = TimeSlice::start(ports.system);
    let index = Index::of_evidence(&shown, &mut slice).await;
    let verifier = Verifier::new(ports, method, caller.clone(), index);

    let draft = match model {
        _ if stored.is_empty() => Draft::known(vec![prompt::NOT_FOUND.into()], FinishReason::Stop),
        Some(model) => {
            call_model(ports, caller, model, question, &stored, stop, &mut report).await?
        }
        None => {
            report.warn(extractive::NOTICE.into());
            let searches = plan::searches(&question);
            let quoted = extractive::pick(ports, &caller, &searches, &shown, &mut report).await?;
            let (words, reason) = extractive::write(quoted, question.max_tokens, &question.stop);
            Draft::known(words, reason)
        }
    };

    let (client, pieces) = mpsc::channel(0);
    let (ended, ending) = oneshot::channel();
    let redacted = Redacted::between(&stored, &shown);
    let delivery = Delivery {
        verifier,
        release,
        redacted,
        client,
        slice,
    };
    ports.system.spawn(Box::pin(async move {
        _ = ended.send(delivery.run(draft, report).await)
    }));

    Ok(Answer {
        model: name,
        prompt_version: prompt::VERSION,
        evidence: shown,
        candidates,
        pieces: pieces.boxed_local(),
        ending: ending
            .map(|sent| sent.unwrap_or_else(|_| Ending::abandoned()))
            .boxed_local(),
    })
}

async fn call_model(
    ports: Ports,
    mut caller: Caller,
    model: &Model,
    question: Question,
    evidence: &[Evidence],
    stop: Stop,
    report: &mut Report,
) -> Result<Draft, Error> {
    sources::add(&mut caller.sources, report.sources.clone());
    // A cache would keep in the clear what a sensitive document says.
    if evidence
        .iter()
        .any(|it| it.hit.passage.attributes.sensitive)
    {
        caller.cache = CachePolicy::OFF;
    }

    let (call, span) = request::assemble(ports.system, model, question, evidence).await;
    report.spans.push(span);
    Draft::of_call(ports.models.open(caller, call, Some(stop)).await?)
}

/// Takes a draft through the checker to the client.
struct Delivery {
    verifier: Verifier,
    release: Release,
    redacted: Redacted,
    client: mpsc::Sender<Vec<Piece>>,
    slice: TimeSlice,
}

impl Delivery {
    async fn run(mut self, mut draft: Draft, mut report: Report) -> Ending {
        // Whether the draft has ended or the client has left, the outcome tells the rest.
        _ = self.follow(&mut draft).await;
        let (outcome, finish_reason) = draft.finish().await;
        let cache_hit = outcome.head.cache_hit;
        report.warnings.extend_from_slice(&outcome.head.warnings);

        let result = match report.charge(outcome) {
            Ok(_) => {
                let checked = self.check_what_is_due(true).await;
                let Released {
                    pieces,
                    verification,
                    cited,
                } = self.release.finish();
                _ = send(&mut self.client, [checked, pieces].concat()).await;
                Ok(Completion {
                    verification,
                    cited,
                    finish_reason,
                })
            }
            Err(error) => Err(error),
        };

        report.add(self.verifier.finish(&mut self.slice).await);
        Ending {
            result,
            cache_hit,
            report,
        }
    }

    /// Sends what may be shown while the draft is written. Fails once the client has left.
    async fn follow(&mut self, draft: &mut Draft) -> Result<(), mpsc::SendError> {
        while let Some(parts) = draft.next().await {
            send(&mut self.client, self.release.add(parts)).await?;
            let checked = self.check_what_is_due(false).await;
            send(&mut self.client, checked).await?;
        }
        Ok(())
    }

    async fn check_what_is_due(&mut self, has_ended: bool) -> Vec<Piece> {
        let mut due = Vec::new();
        self.slice
            .for_each(self.release.due(has_ended), |it| due.push(it))
            .await;

        let assertions: Vec<_> = due.iter().filter_map(Statement::assertion).collect();
        let mut decisions = self.verifier.check(&assertions, &mut self.slice).await;
        self.redacted.widen(&mut decisions);
        self.release.pass(due, decisions)
    }
}

async fn send(
    client: &mut mpsc::Sender<Vec<Piece>>,
    pieces: Vec<Piece>,
) -> Result<(), mpsc::SendError> {
    if pieces.is_empty() {
        return Ok(());
    }
    client.send(pieces).await
}
