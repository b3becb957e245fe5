//! A trace as spans, under OpenTelemetry's conventions for HTTP and generative AI.

use serde_json::json;
use whorl_ports::System;
use whorl_protocol::{Dialect, excerpt};
use whorl_types::Usd;
use whorl_types::common::{self, Instant, Usage};
use whorl_types::telemetry::{
    AnswerSummary, CallSummary, EvalSummary, PartKind, RunSummary, Texts, Trace, Work,
};

use super::wire::{CLIENT, INTERNAL, SERVER, Span, Value};

/// The attributes of Whorl's spans that have a name in the conventions. The rest go under `whorl.`.
const CONVENTIONAL: [(&str, &str); 12] = [
    ("operation", "gen_ai.operation.name"),
    ("vendor", "gen_ai.provider.name"),
    ("upstream", "gen_ai.request.model"),
    ("response_model", "gen_ai.response.model"),
    ("response_id", "gen_ai.response.id"),
    ("finish_reason", "gen_ai.response.finish_reasons"),
    ("input_tokens", "gen_ai.usage.input_tokens"),
    ("output_tokens", "gen_ai.usage.output_tokens"),
    ("cache_read_tokens", "gen_ai.usage.cache_read.input_tokens"),
    (
        "cache_write_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
    ),
    ("tool", "gen_ai.tool.name"),
    ("pseudonym", "enduser.pseudo.id"),
];

/// The vendors that the conventions spell in their own way.
const VENDORS: [(&str, &str); 6] = [
    ("azure", "azure.ai.openai"),
    ("bedrock", "aws.bedrock"),
    ("gemini", "gcp.gemini"),
    ("vertex", "gcp.vertex_ai"),
    ("mistral", "mistral_ai"),
    ("xai", "x_ai"),
];

/// The request's span, and one below it for each of its steps. Nothing if the client's own trace is
/// not sampled.
pub fn of(trace: &Trace, ended_at: Instant, system: &'static dyn System) -> Vec<Span> {
    let context = trace.requester.traceparent.as_deref().unwrap_or_default();
    let (trace_id, parent) = match *Vec::from_iter(context.split('-')) {
        [.., flags] if u8::from_str_radix(flags, 16).is_ok_and(|it| it & 1 == 0) => {
            return Vec::new();
        }
        [_, trace_id, parent, _] => (trace_id, parent),
        _ => (trace.id.as_str(), ""),
    };
    let begin = |parent_span_id, start, end| Span {
        trace_id: hex::decode(trace_id).unwrap_or_default(),
        span_id: system.random_bytes(8),
        parent_span_id,
        start_time_unix_nano: nanoseconds(start),
        end_time_unix_nano: nanoseconds(end),
        ..Span::default()
    };

    let mut request = begin(
        hex::decode(parent).unwrap_or_default(),
        trace.requester.started_at,
        ended_at,
    );
    describe_request(&mut request, trace);
    let mut spans = Vec::from_iter(trace.spans.iter().map(|step| {
        let end = step.started_at + i64::from(step.duration_ms);
        let mut span = begin(request.span_id.clone(), step.started_at, end);
        describe_step(&mut span, step);
        span
    }));
    spans.insert(0, request);
    spans
}

fn nanoseconds(at: Instant) -> u64 {
    at.unsigned_abs().saturating_mul(1_000_000)
}

/// Neither the end user's name nor an error's message is among these, since both are a tenant's text.
fn describe_request(span: &mut Span, trace: &Trace) {
    let Trace {
        context,
        requester,
        failure,
        ..
    } = trace;
    (span.name, span.kind) = (format!("{} {}", context.method, context.route), SERVER);
    let texts = [
        ("http.request.method", Some(&context.method)),
        ("http.route", Some(&context.route)),
        ("whorl.trace_id", Some(&trace.id)),
        ("whorl.tenant", Some(&requester.tenant)),
        ("whorl.project", requester.project.as_ref()),
        ("whorl.key_id", requester.key_id.as_ref()),
        ("whorl.prompt", requester.prompt.as_ref()),
    ];
    for (key, text) in texts
        .into_iter()
        .filter_map(|(key, text)| Some((key, text?)))
    {
        span.set(key, Value::text(text));
    }

    let status = failure.as_ref().map_or(200, |it| it.status);
    span.set("http.response.status_code", Value::Integer(status.into()));
    match failure {
        // By the conventions, a client's mistake is no error of the server's.
        Some(failure) if status >= 500 => span.fail(&failure.code),
        Some(failure) => span.set("whorl.error.code", Value::text(&failure.code)),
        None => {}
    }
    describe_work(span, &trace.work);
    if let Some(texts) = &trace.texts {
        describe_texts(span, &context.route, texts);
    }
}

/// Tokens are on the spans of the calls alone, or a backend would count them twice.
fn describe_work(span: &mut Span, work: &Work) {
    let describe_call = |span: &mut Span, CallSummary { head, usage }: &CallSummary| -> Usage {
        span.set("whorl.model", Value::text(&head.model));
        if let Some(hit) = head.cache_hit {
            span.set("whorl.cache", Value::text(hit.name()));
        }
        *usage
    };
    let usage = match work {
        Work::Nothing => return,
        Work::Call(call) => describe_call(span, call),
        Work::Answer(AnswerSummary {
            call, verification, ..
        }) => {
            if let Some(status) = verification.as_ref().map(|it| json!(it.status)) {
                span.set(
                    "whorl.answer.status",
                    Value::text(status.as_str().unwrap_or_default()),
                );
            }
            describe_call(span, call)
        }
        Work::Run(RunSummary { id, cost, .. }) => {
            span.set("whorl.run_id", Value::text(id));
            cost.usage
        }
        Work::Eval(EvalSummary { id, usage }) => {
            span.set("whorl.eval_run", Value::text(id));
            *usage
        }
        Work::Other(cost) => cost.usage,
    };
    if let Some(Ok(usd)) = usage.cost.map(|cost| Usd(cost).to_string().parse()) {
        span.set("whorl.total_cost_usd", Value::Real(usd));
    }
}

/// As messages where the route is a vendor's, and else as they are.
fn describe_texts(span: &mut Span, route: &str, texts: &Texts) {
    let Texts { request, reply, .. } = texts;
    let dialect = match route {
        "/v1/chat/completions" => Some(Dialect::Chat),
        "/v1/responses" => Some(Dialect::Responses),
        "/v1/messages" => Some(Dialect::Messages),
        _ => None,
    };
    let parts = |text: &str| json!([{"type": "text", "content": text}]);

    let mut turns = dialect
        .map(|it| excerpt::turns(it, request))
        .unwrap_or_default();
    if turns.is_empty() {
        turns.push(("user".into(), request.clone()));
    }
    let input = turns
        .iter()
        .map(|(role, text)| json!({"role": role, "parts": parts(text)}));
    span.set(
        "gen_ai.input.messages",
        Value::text(serde_json::Value::from_iter(input)),
    );

    if !reply.is_empty() {
        let answer = texts.parts.iter().rfind(|it| it.kind == PartKind::Text);
        let text = answer.map_or(reply, |part| &part.text);
        let reason = texts.finish_reason.as_deref().unwrap_or("stop");
        let output = json!([{"role": "assistant", "parts": parts(text), "finish_reason": reason}]);
        span.set("gen_ai.output.messages", Value::text(output));
    }
}

fn describe_step(span: &mut Span, step: &common::Span) {
    let own = |name| {
        let found = step.attributes.iter().find(|(key, _)| key == name);
        found.map_or("", |(_, value)| value.as_str())
    };
    (span.name, span.kind) = match step.name.as_str() {
        "provider" => (format!("{} {}", own("operation"), own("upstream")), CLIENT),
        "tool" => {
            span.set("gen_ai.operation.name", Value::text("execute_tool"));
            (format!("execute_tool {}", own("tool")), INTERNAL)
        }
        "search" => {
            span.set("gen_ai.operation.name", Value::text("retrieval"));
            ("retrieval".into(), INTERNAL)
        }
        other => (other.into(), INTERNAL),
    };
    if !matches!(own("outcome"), "" | "ok") {
        span.fail(own("outcome"));
    }

    for (name, text) in &step.attributes {
        let conventional = CONVENTIONAL.iter().find(|(own, _)| own == name);
        let key =
            conventional.map_or_else(|| format!("whorl.{name}"), |(_, key)| (*key).to_owned());
        span.set(&key, typed(name, text));
    }
}

/// A trace holds each attribute as text.
fn typed(name: &str, text: &str) -> Value {
    let number = match name {
        "finish_reason" => return Value::text(text).list_of(),
        "vendor" => {
            return Value::text(
                VENDORS
                    .iter()
                    .find(|it| it.0 == text)
                    .map_or(text, |it| it.1),
            );
        }
        "cost_usd" => text.parse().ok().map(Value::Real),
        _ if name.ends_with("_tokens") => text.parse().ok().map(Value::Integer),
        _ => None,
    };
    number.unwrap_or_else(|| Value::text(text))
}
