//! The filters on a reply: masked values are restored, and then the guardrails on the output apply.

use std::collections::BTreeMap;
use std::rc::Rc;

use whorl_guardrails::{Filter, Rule};
use whorl_protocol::texts::{Kind, Lanes};
use whorl_types::Error;
use whorl_types::guardrails::Stage;

use crate::pipeline::{Pipeline, Text, refusal};

/// One filter for each text of a reply. In a stream, such a text is called a lane.
pub struct Filters<'a> {
    pipeline: &'a mut Pipeline,
    rules: Vec<Rc<Rule>>,
    /// The filters of the lanes that have not ended.
    open: BTreeMap<String, Filter>,
    has_changed_reasoning: bool,
}

impl<'a> Filters<'a> {
    /// Fails if a guardrail's model blocks `whole_reply`, which may be empty if none is asked.
    pub async fn new(pipeline: &'a mut Pipeline, whole_reply: &mut [Text]) -> Result<Self, Error> {
        let rules = pipeline.rules_for_reply(whole_reply).await?;
        Ok(Self {
            pipeline,
            rules,
            open: BTreeMap::new(),
            has_changed_reasoning: false,
        })
    }

    pub async fn yield_if_spent(&mut self) {
        self.pipeline.slice.yield_if_spent().await;
    }

    /// What the client may see of one text of a whole reply.
    pub async fn pass(&mut self, kind: Kind, text: &str) -> Result<String, Error> {
        let mut filter = self.filter(kind);
        let released = filter
            .push_pausing(text, true, async || self.yield_if_spent().await)
            .await;
        self.pipeline.tally.add(Stage::Output, filter.findings());
        released.map_err(|halt| refusal(halt, Stage::Output))
    }

    fn filter(&self, kind: Kind) -> Filter {
        let session = &self.pipeline.session;
        // Reasoning keeps its placeholders, since its signature covers them.
        let restoring = (kind == Kind::Plain && session.has_masked()).then(Rule::restoring);
        Filter::new(
            restoring.into_iter().chain(self.rules.iter().cloned()),
            session,
        )
    }
}

impl Lanes for Filters<'_> {
    async fn push(
        &mut self,
        lane: &str,
        kind: Kind,
        text: &str,
        has_ended: bool,
    ) -> Result<String, Error> {
        let mut filter = self.open.remove(lane).unwrap_or_else(|| self.filter(kind));
        let released = filter
            .push_pausing(text, has_ended, async || self.yield_if_spent().await)
            .await;
        self.has_changed_reasoning |= kind == Kind::Reasoning && filter.has_changed();

        if has_ended || released.is_err() {
            self.pipeline.tally.add(Stage::Output, filter.findings());
        } else {
            self.open.insert(lane.to_owned(), filter);
        }
        released.map_err(|halt| refusal(halt, Stage::Output))
    }

    /// Such a text mostly repeats a lane, so its findings count only if they end the reply.
    async fn whole(&mut self, kind: Kind, text: &str) -> Result<Option<String>, Error> {
        let mut filter = self.filter(kind);
        match filter
            .push_pausing(text, true, async || self.yield_if_spent().await)
            .await
        {
            Ok(released) => Ok((released != text).then_some(released)),
            Err(halt) => {
                self.pipeline.tally.add(Stage::Output, filter.findings());
                Err(refusal(halt, Stage::Output))
            }
        }
    }

    fn has_changed_reasoning(&self) -> bool {
        self.has_changed_reasoning
    }
}

/// What was found in a stream that broke off still counts.
impl Drop for Filters<'_> {
    fn drop(&mut self) {
        self.pipeline
            .tally
            .add(Stage::Output, self.open.values().flat_map(Filter::findings));
    }
}
