//! A request and what its reply says, in any form, for a tenant that keeps them.

use whorl_definitions::event::{Event as RunEvent, EventKind};
use whorl_protocol::Dialect;
use whorl_protocol::excerpt::ReplyReader;
use whorl_protocol::neutral::Event;
use whorl_telemetry::transcript::{self, LONGEST_TEXT, Transcript, start_of};
use whorl_types::calls::Protocol;
use whorl_types::common::Source;
use whorl_types::telemetry::{PartKind, Texts};

/// The source of the pieces where one model call makes the whole reply.
const ONLY_CALL: &str = "";

pub struct KeptTexts {
    request: String,
    /// A vendor's reply that was not streamed.
    body: Option<String>,
    transcript: Transcript,
    reader: Option<ReplyReader>,
    tool_calls: usize,
}

impl KeptTexts {
    pub fn new(request: &[u8]) -> Self {
        let start = request.get(..LONGEST_TEXT).unwrap_or(request);
        Self {
            request: String::from_utf8_lossy(start).into_owned(),
            body: None,
            transcript: Transcript::default(),
            reader: None,
            tool_calls: 0,
        }
    }

    /// More of an answer from documents.
    pub fn add_answer(&mut self, piece: &str) {
        self.transcript.add(ONLY_CALL, PartKind::Text, None, piece);
    }

    /// A whole reply in a vendor's form.
    pub fn add_body(&mut self, protocol: Protocol, body: &str) {
        self.body = Some(start_of(body, LONGEST_TEXT).to_owned());
        self.read(protocol, |reader| reader.whole(body));
    }

    /// More of a stream in a vendor's form.
    pub fn add_events(&mut self, protocol: Protocol, bytes: &[u8]) {
        self.read(protocol, |reader| reader.stream(bytes));
    }

    pub fn add_last_events(&mut self, protocol: Protocol, bytes: &[u8]) {
        self.read(protocol, |reader| reader.end_of_stream(bytes));
    }

    fn read(&mut self, protocol: Protocol, read: impl FnOnce(&mut ReplyReader) -> Vec<Event>) {
        let Some(dialect) = Dialect::of(protocol) else {
            return;
        };
        let reader = self.reader.get_or_insert_with(|| ReplyReader::new(dialect));
        let parts = &mut self.transcript;
        for event in read(reader) {
            match event {
                Event::Text(piece) | Event::Refusal(piece) => {
                    parts.add(ONLY_CALL, PartKind::Text, None, &piece);
                }
                Event::Reasoning(piece) => parts.add(ONLY_CALL, PartKind::Reasoning, None, &piece),
                Event::ToolCall { name, .. } => {
                    let call = self.tool_calls.to_string();
                    parts.add(&call, PartKind::ToolCall, Some(&name), "");
                    self.tool_calls += 1;
                }
                Event::Arguments { call, json } => {
                    parts.add(&call.to_string(), PartKind::ToolCall, None, &json);
                }
                Event::Seal(_) => {}
            }
        }
    }

    /// An event of an agent or a workflow.
    pub fn add_run_event(&mut self, event: &RunEvent) {
        let workflow_step = event.workflow_step.as_deref();
        let (step, kind, tool, text) = match &event.kind {
            EventKind::Text(it) => (it.step, PartKind::Text, None, &it.text),
            EventKind::Reasoning(it) => (it.step, PartKind::Reasoning, None, &it.text),
            EventKind::ToolCall(it) => {
                let arguments = &it.arguments.text;
                (it.step, PartKind::ToolCall, Some(&it.name), arguments)
            }
            EventKind::ToolResult(it) => {
                (it.step, PartKind::ToolResult, Some(&it.name), &it.output)
            }
            EventKind::Retry(it) => (it.step, PartKind::Retry, None, &it.reason),
            EventKind::StepFinished(it) => (0, PartKind::StepOutput, None, &it.output.text),
            // The whole call follows its pieces.
            EventKind::ToolArguments(_) | EventKind::StepStarted => return,
        };

        let source = format!("{}/{step}", workflow_step.unwrap_or_default());
        let name = tool.map(String::as_str).or(workflow_step);
        self.transcript.add(&source, kind, name, text);
        if !matches!(kind, PartKind::Text | PartKind::Reasoning) {
            self.transcript.close(&source);
        }
    }

    pub fn to_texts(&self, sources: Vec<Source>) -> Texts {
        let parts = self.transcript.parts();
        let reply = self.body.as_deref().or(transcript::answer(&parts));
        let finish = self.reader.as_ref().and_then(ReplyReader::finish);
        Texts {
            request: self.request.clone(),
            reply: reply.unwrap_or_default().to_owned(),
            finish_reason: finish.map(|it| it.name().to_owned()),
            parts,
            sources,
        }
    }
}
