//! Gathers events into parts, and tells when each part opens, grows and closes.

use serde::de::IgnoredAny;

use super::{Event, Part};

/// Holds the index of a part.
#[derive(Debug, PartialEq)]
pub enum Step {
    Open(usize),
    Grow(usize, String),
    Close(usize),
}

#[derive(Default)]
pub struct Transcript {
    pub parts: Vec<Part>,
    open: Vec<usize>,
    /// The index in `parts` of each tool call.
    calls: Vec<usize>,
}

impl Transcript {
    pub fn push(&mut self, event: Event) -> Vec<Step> {
        let mut steps = Vec::new();
        let last_open = self
            .open
            .last()
            .and_then(|at| Some((*at, self.parts.get(*at)?)));
        let at = match (&event, last_open) {
            (Event::Arguments { call, .. }, _) => self.calls.get(*call).copied(),
            (Event::Text(_), Some((at, Part::Text(_))))
            | (Event::Refusal(_), Some((at, Part::Refusal(_))))
            | (Event::Reasoning(_) | Event::Seal(_), Some((at, Part::Reasoning { .. }))) => {
                Some(at)
            }
            (Event::Text(_), _) => Some(self.begin(Part::Text(String::new()), &mut steps)),
            (Event::Refusal(_), _) => Some(self.begin(Part::Refusal(String::new()), &mut steps)),
            (Event::Reasoning(_) | Event::Seal(_), _) => Some(self.begin(
                Part::Reasoning {
                    text: String::new(),
                    seal: None,
                },
                &mut steps,
            )),
            (Event::ToolCall { id, name }, _) => {
                self.calls.push(self.parts.len());
                Some(self.begin(
                    Part::ToolCall {
                        id: id.clone(),
                        name: name.clone(),
                        arguments: String::new(),
                    },
                    &mut steps,
                ))
            }
        };
        let Some(at) = at else { return steps };
        match (event, self.parts.get_mut(at)) {
            (Event::Seal(given), Some(Part::Reasoning { seal, .. })) => {
                *seal = Some(given);
                self.open.pop();
                steps.push(Step::Close(at));
            }
            (
                Event::Text(more)
                | Event::Refusal(more)
                | Event::Reasoning(more)
                | Event::Arguments { json: more, .. },
                _,
            ) => {
                self.grow(at, more, &mut steps);
            }
            _ => {}
        }
        steps
    }

    pub fn finish(&mut self) -> Vec<Step> {
        let mut steps = Vec::new();
        for at in std::mem::take(&mut self.open) {
            if matches!(self.parts.get(at), Some(Part::ToolCall { arguments, .. }) if arguments.trim().is_empty())
            {
                self.grow(at, "{}".into(), &mut steps);
            }
            steps.push(Step::Close(at));
        }
        steps
    }

    /// How many tool calls come before this part.
    pub fn calls_before(&self, at: usize) -> usize {
        self.calls.partition_point(|call| *call < at)
    }

    /// Closes the part before, unless it is a call whose arguments may yet come between later ones.
    fn begin(&mut self, part: Part, steps: &mut Vec<Step>) -> usize {
        let unfinished = |part: &Part| match part {
            Part::ToolCall { arguments, .. } => {
                serde_json::from_str::<IgnoredAny>(arguments).is_err()
            }
            _ => false,
        };
        steps.extend(
            self.open
                .pop_if(|at| !self.parts.get(*at).is_some_and(unfinished))
                .map(Step::Close),
        );
        let at = self.parts.len();
        self.parts.push(part);
        self.open.push(at);
        steps.push(Step::Open(at));
        at
    }

    fn grow(&mut self, at: usize, more: String, steps: &mut Vec<Step>) {
        if let Some(
            Part::Text(text)
            | Part::Refusal(text)
            | Part::Reasoning { text, .. }
            | Part::ToolCall {
                arguments: text, ..
            },
        ) = self.parts.get_mut(at)
        {
            text.push_str(&more);
            steps.push(Step::Grow(at, more));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Step::{Close, Grow, Open};
    use super::*;

    fn steps(events: impl IntoIterator<Item = Event>) -> Vec<Step> {
        let mut transcript = Transcript::default();
        let mut steps: Vec<Step> = events
            .into_iter()
            .flat_map(|event| transcript.push(event))
            .collect();
        steps.extend(transcript.finish());
        steps
    }

    fn call() -> Event {
        Event::ToolCall {
            id: "id".into(),
            name: "tool".into(),
        }
    }

    fn arguments(call: usize, json: &str) -> Event {
        Event::Arguments {
            call,
            json: json.into(),
        }
    }

    #[test]
    fn a_part_closes_when_the_next_opens_and_a_call_without_arguments_gets_an_empty_object() {
        assert_eq!(
            steps([Event::Text("a".into()), Event::Text("b".into()), call()]),
            [
                Open(0),
                Grow(0, "a".into()),
                Grow(0, "b".into()),
                Close(0),
                Open(1),
                Grow(1, "{}".into()),
                Close(1)
            ]
        );
    }

    #[test]
    fn a_call_stays_open_while_its_arguments_interleave_with_anothers() {
        assert_eq!(
            steps([
                call(),
                arguments(0, "{"),
                call(),
                arguments(1, "{}"),
                arguments(0, "}")
            ]),
            [
                Open(0),
                Grow(0, "{".into()),
                Open(1),
                Grow(1, "{}".into()),
                Grow(0, "}".into()),
                Close(0),
                Close(1)
            ]
        );
    }
}
