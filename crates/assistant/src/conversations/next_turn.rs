//! A turn from its history to its records.

use serde_json::{Map, Value, json};
use whorl_grounding::Answer;
use whorl_types::assistant::{Collection, Keeping, Reach};
use whorl_types::common::{Caller, Source};
use whorl_types::guardrails::{Action, Stage};
use whorl_types::questions::{Completion, Message, Question, Role, Selection};
use whorl_types::records::Range;
use whorl_types::{DAY_MS, EXTRACTIVE, Error, Result, answer_json, sources};

use super::{Address, Audience, StoredAnswer, StoredQuestion, Turn, read_turns};
use crate::sealed::Sealed;

/// The history is the latest turns that stay within all three.
const MOST_TURNS: u32 = 20;
const MOST_BYTES: usize = 32 << 10;
const MOST_SOURCES: usize = 1000;

/// What a turn is taken to need of its tenant's room, besides its question.
const USUAL_TURN_BYTES: usize = 1024;

pub struct NextTurn {
    id: String,
    address: Address,
    own_source: Source,
    reach: Reach,
    days: u32,
    history: Vec<Turn>,
    /// The documents that it may repeat, and who may read those.
    sources: Vec<Source>,
    audience: Audience,
    details: Map<String, Value>,
}

impl NextTurn {
    /// Reads the history, if the question has a conversation. A full tenant is refused here, before
    /// anything is paid.
    pub async fn begin(
        sealed: &Sealed,
        caller: &Caller,
        question: &Question,
        keeping: &Keeping,
    ) -> Result<Option<Self>> {
        let Some(id) = &keeping.conversation else {
            return Ok(None);
        };
        if caller.clearance.room.bytes.is_some() {
            let bytes = 2 * question.parts.concat().len() + USUAL_TURN_BYTES;
            sealed
                .assistant
                .records
                .check_room(caller, bytes as u64)
                .await?;
        }

        let address = Address::of(sealed, caller, id);
        let latest = read_turns(
            sealed,
            caller,
            &keeping.reach,
            address.latest_turns(MOST_TURNS),
        )
        .await?;
        let mut next = Self {
            id: id.clone(),
            own_source: sources::conversation(&caller.tenant, &address.conversation),
            address,
            reach: keeping.reach.clone(),
            days: keeping.conversation_days,
            history: Vec::new(),
            sources: Vec::new(),
            audience: Audience::default(),
            details: Map::new(),
        };

        let mut bytes = 0;
        for turn in without_blocked(sealed, caller, latest).await? {
            bytes += messages(&turn).map(|it| it.text.len()).sum::<usize>();
            let mut all = next.sources.clone();
            sources::add(
                &mut all,
                turn.answer.iter().flat_map(|it| it.sources.clone()),
            );
            if bytes > MOST_BYTES || all.len() > MOST_SOURCES {
                break;
            }
            next.sources = all;
            if let Some(answer) = &turn.answer {
                next.audience.intersect(&answer.audience);
            }
            next.history.insert(0, turn);
        }
        Ok(Some(next))
    }

    pub fn history(&self) -> Vec<Message> {
        self.history.iter().flat_map(messages).collect()
    }

    pub fn own_source(&self) -> Source {
        self.own_source.clone()
    }

    /// The conversation, and the documents that the answer may repeat.
    pub fn sources(&self) -> Vec<Source> {
        let mut all = self.sources.clone();
        sources::add(&mut all, [self.own_source()]);
        all
    }

    pub fn is_private(&self) -> bool {
        self.audience.is_private
    }

    /// Takes in the answer's evidence.
    pub fn rest_on(&mut self, answer: &Answer) {
        // Only a model that writes can repeat what earlier turns have quoted.
        if answer.model == EXTRACTIVE || answer.evidence.is_empty() {
            (self.sources, self.audience) = Default::default();
        }
        for it in &answer.evidence {
            self.audience.narrow_to(&it.hit.passage, &self.reach);
        }
        // Guardrails may have changed the ids in the evidence, and not those of the hits.
        let used = answer
            .candidates
            .iter()
            .filter(|it| it.selection == Selection::Used);
        sources::add(
            &mut self.sources,
            sources::of_passages(used.map(|it| &it.hit.passage)),
        );

        let mut evidence = answer_json::evidence(&answer.evidence);
        let passages = evidence.as_array_mut().into_iter().flatten();
        for passage in passages.filter_map(Value::as_object_mut) {
            passage.retain(|name, _| {
                !matches!(name.as_str(), "text" | "table_head" | "lead_in" | "score")
            });
        }
        self.details.extend([
            ("model".into(), json!(answer.model)),
            ("evidence".into(), evidence),
        ]);
    }

    pub async fn keep(
        mut self,
        sealed: &Sealed,
        caller: &Caller,
        query: String,
        text: String,
        completion: &Completion,
    ) -> Result<()> {
        let question = StoredQuestion {
            conversation: self.id.clone(),
            trace_id: caller.trace_id.clone(),
            query,
            at: caller.grant.since,
            expires_at: caller.grant.since + i64::from(self.days) * DAY_MS,
        };
        let resting_on = |sources| Caller {
            sources,
            ..caller.clone()
        };
        let (asker, answerer) = (
            resting_on(vec![self.own_source()]),
            resting_on(self.sources()),
        );

        self.details.extend([
            ("cited_answer".into(), json!(completion.cited)),
            ("status".into(), json!(completion.verification.status)),
            ("withheld".into(), json!(completion.verification.withheld)),
            (
                "finish_reason".into(),
                json!(completion.finish_reason.name()),
            ),
        ]);
        let answer = StoredAnswer {
            text,
            details: self.details,
            audience: self.audience,
            sources: self.sources,
        };

        // The question makes the turn visible, so it comes second.
        let (key, end) = (self.address.of_turn(&caller.trace_id), question.expires_at);
        sealed
            .put(&answerer, Collection::TurnAnswers, &key, &answer, end)
            .await?;
        sealed
            .put(&asker, Collection::TurnQuestions, &key, &question, end)
            .await?;
        let entry = self.address.of_entry(&caller.trace_id);
        sealed
            .put(&asker, Collection::Conversations, &entry, &question, end)
            .await?;
        drop_earlier_entries(sealed, &self.address, &caller.trace_id).await
    }
}

/// Removes the entry of the turn before this one, and its own if there is a later turn. However
/// requests interleave, that leaves the latest alone.
async fn drop_earlier_entries(sealed: &Sealed, address: &Address, trace_id: &str) -> Result<()> {
    let before = Range {
        before: Some(address.of_turn(trace_id)),
        ..address.latest_turns(1)
    };
    let earlier = sealed
        .scan::<StoredQuestion>(Collection::TurnQuestions, before)
        .await?;
    let later = sealed
        .scan::<StoredQuestion>(Collection::TurnQuestions, address.turns(trace_id, 1))
        .await?;

    let outdated = earlier.iter().map(|(_, it)| it.trace_id.as_str());
    for id in outdated.chain((!later.is_empty()).then_some(trace_id)) {
        sealed
            .remove(Collection::Conversations, &address.of_entry(id))
            .await?;
    }
    Ok(())
}

fn messages(Turn { question, answer }: &Turn) -> impl Iterator<Item = Message> {
    let answer = answer.as_ref().map(|it| (Role::Assistant, &it.text));
    let both = [(Role::User, &question.query)].into_iter().chain(answer);
    both.map(|(role, text)| Message {
        role,
        text: text.clone(),
    })
}

/// A guardrail that is new, or that reads only input, may block a stored turn. The client cannot
/// take it out, so its conversation would never go on.
async fn without_blocked(sealed: &Sealed, caller: &Caller, turns: Vec<Turn>) -> Result<Vec<Turn>> {
    let free = caller.with_guardrails(|it| it.action() == Action::Block && it.model().is_none());
    let Some(blocking) = free else {
        return Ok(turns);
    };
    let mut passed = Vec::new();
    for turn in turns {
        let texts = messages(&turn).map(|it| it.text).collect();
        match sealed
            .assistant
            .ports
            .screening
            .pass(blocking.clone(), Stage::Input, texts)
            .await
        {
            Ok(_) => passed.push(turn),
            Err(Error::Blocked(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(passed)
}
