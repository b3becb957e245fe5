//! Pairs each tool call of a translated conversation with one result.
//!
//! Local servers take a call that was never answered, and a result whose call a client has trimmed
//! away. Vendors refuse both, and so every later turn.

use crate::neutral::{Message, Part, Request, Role};

const NO_RESULT: &str = "The call was interrupted, and has no result.";

pub fn complete(request: &mut Request, warnings: &mut Vec<String>) {
    let (mut open, mut has_added, mut has_orphans) = (Vec::new(), false, false);
    for mut message in std::mem::take(&mut request.messages) {
        if message.role == Role::User {
            for part in std::mem::take(&mut message.parts) {
                match part {
                    Part::ToolResult { id, content, .. } if !take(&mut open, &id) => {
                        message
                            .parts
                            .push(Part::Text("The result of an earlier tool call:".into()));
                        message.parts.extend(content);
                        has_orphans = true;
                    }
                    other => message.parts.push(other),
                }
            }
            // The results of one turn may stand on both sides of a system message.
            let is_only_results = message.parts.iter().all(is_result);
            if !is_only_results {
                has_added |= !open.is_empty();
                message.parts.splice(..0, open.drain(..).map(no_result));
            }
        } else if message.role == Role::Assistant {
            has_added |= close(request, &mut open);
            open = call_ids(&message);
        }
        request.messages.push(message);
    }
    if request
        .messages
        .last()
        .is_some_and(|it| it.role == Role::User)
    {
        has_added |= close(request, &mut open);
    }

    if has_added {
        warnings.push("an earlier tool call had no result, and was marked as interrupted".into());
    }
    if has_orphans {
        warnings.push("a tool's result had no call before it, and was sent as text".into());
    }
}

/// Answers the calls that are still open. False if there are none.
fn close(request: &mut Request, open: &mut Vec<String>) -> bool {
    let results: Vec<_> = open.drain(..).map(no_result).collect();
    let has_any = !results.is_empty();
    request.add(Role::User, results);
    has_any
}

fn take(open: &mut Vec<String>, id: &str) -> bool {
    let place = open.iter().position(|it| it == id);
    place.map(|at| open.remove(at)).is_some()
}

fn call_ids(message: &Message) -> Vec<String> {
    let id = |part: &Part| match part {
        Part::ToolCall { id, .. } => Some(id.clone()),
        _ => None,
    };
    message.parts.iter().filter_map(id).collect()
}

fn is_result(part: &Part) -> bool {
    matches!(part, Part::ToolResult { .. })
}

fn no_result(id: String) -> Part {
    Part::ToolResult {
        id,
        content: vec![Part::Text(NO_RESULT.into())],
        is_error: true,
    }
}
