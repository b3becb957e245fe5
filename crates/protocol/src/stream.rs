//! From the bytes of a provider's stream to neutral events.

use whorl_types::common::{Fault, Tokens};
use whorl_types::settings::ProviderKind;

use crate::failure::Failure;
use crate::neutral::{Event, Finish};
use crate::{anthropic, openai, sse};

/// What a stream has said so far besides its content.
#[derive(Debug, Default)]
pub(crate) struct Progress {
    pub tokens: Option<Tokens>,
    /// `tokens` covers the whole reply, not only its beginning.
    pub tokens_are_final: bool,
    pub finish: Option<Finish>,
    /// The protocol's last event has come.
    pub closed: bool,
}

pub struct StreamDecoder {
    kind: ProviderKind,
    reader: sse::Reader,
    progress: Progress,
}

impl StreamDecoder {
    pub fn new(kind: ProviderKind) -> Self {
        Self { kind, reader: sse::Reader::default(), progress: Progress::default() }
    }

    /// Adds the events that these bytes complete. Those before a failure are added too.
    pub fn feed(&mut self, mut bytes: &[u8], events: &mut Vec<Event>) -> Result<(), Failure> {
        while !self.progress.closed
            && let Some(data) = self.reader.next(&mut bytes)?
        {
            let text = match self.kind {
                ProviderKind::Anthropic => anthropic::stream::decode(&data, &mut self.progress)?,
                ProviderKind::Openai | ProviderKind::OpenaiCompat => openai::stream::decode(&data, &mut self.progress)?,
            };
            events.extend(text.filter(|text| !text.is_empty()).map(Event::Text));
        }
        Ok(())
    }

    pub fn is_closed(&self) -> bool {
        self.progress.closed
    }

    /// The last event, once the bytes have ended. A stream that gave no reason to stop was cut short.
    pub fn finish(&self) -> Result<Event, Failure> {
        let finish = self.progress.finish.or(self.progress.closed.then_some(Finish::Stop));
        finish.map(Event::Finish).ok_or_else(|| Failure::new(Fault::Malformed, "its stream ended before the reply did"))
    }

    /// The provider's latest count, and whether it is the final one.
    pub fn reported(&self) -> Option<(Tokens, bool)> {
        self.progress.tokens.map(|tokens| (tokens, self.progress.tokens_are_final))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPENAI: &str = r#": keep-alive

data: {"choices": [{"delta": {"role": "assistant", "content": ""}}], "usage": null}

data: {"choices": [{"delta": {"content": "é日🙂"}}]}

data: {"choices": [{"delta": {}, "finish_reason": "length"}]}

data: {"choices": [], "usage": {"prompt_tokens": 30, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 20}}}

data: [DONE]

"#;

    const ANTHROPIC: &str = r#"event: message_start
data: {"type": "message_start", "message": {"usage": {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 1}}}

event: content_block_delta
data: {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "hm"}}

event: content_block_delta
data: {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": "é日🙂"}}

event: message_delta
data: {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}, "usage": {"output_tokens": 5}}

event: message_stop
data: {"type": "message_stop"}

"#;

    #[test]
    fn a_stream_cut_at_any_byte_decodes_the_same() {
        for (kind, stream) in [(ProviderKind::Openai, OPENAI), (ProviderKind::Anthropic, ANTHROPIC)] {
            for stream in [stream.to_owned(), stream.replace('\n', "\r\n")] {
                for cut in 0..stream.len() {
                    let (mut decoder, mut events) = (StreamDecoder::new(kind), Vec::new());
                    let (head, tail) = stream.as_bytes().split_at(cut);
                    decoder.feed(head, &mut events).unwrap();
                    decoder.feed(tail, &mut events).unwrap();
                    events.push(decoder.finish().unwrap());
                    assert_eq!(events, [Event::Text("é日🙂".into()), Event::Finish(Finish::Length)]);
                    let tokens = Tokens { input: 10, cache_read: 20, cache_write: 0, output: 5 };
                    assert_eq!(decoder.reported(), Some((tokens, true)));
                }
            }
        }
    }

    #[test]
    fn a_stream_that_ends_before_its_finish_reason_is_a_failure() {
        for (kind, stream) in [(ProviderKind::Openai, OPENAI), (ProviderKind::Anthropic, ANTHROPIC)] {
            let mut decoder = StreamDecoder::new(kind);
            decoder.feed(&stream.as_bytes()[..stream.find("🙂").unwrap() + 12], &mut Vec::new()).unwrap();
            assert_eq!(decoder.finish().unwrap_err().fault, Fault::Malformed);
        }
    }
}
