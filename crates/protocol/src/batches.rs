//! One request for many texts, as several that a provider takes.

use serde_json::{Value, json};
use whorl_types::calls::Protocol;
use whorl_types::settings::Provider;

use crate::json::Json;
use crate::{Result, embeddings, rerank};

/// A request that is sent in batches, and whose reply is made from theirs.
pub struct Batched {
    /// The body of each batch, in the form of the client's.
    pub bodies: Vec<Value>,
    size: usize,
    form: Form,
}

enum Form {
    Embeddings,
    Rerank(rerank::Asked),
    Predict,
}

impl Batched {
    /// Nothing if the request can go as it is. A reranking never does, since providers' replies
    /// differ. Each batch fits all of `providers`.
    pub fn of<'a>(
        protocol: Protocol,
        body: &Value,
        providers: impl Iterator<Item = &'a Provider>,
    ) -> Result<Option<Self>> {
        let (form, field) = match protocol {
            // A list of numbers is one input.
            Protocol::Embeddings if body.list("input").iter().any(Value::is_number) => {
                return Ok(None);
            }
            Protocol::Embeddings => (Form::Embeddings, "input"),
            Protocol::Rerank => (Form::Rerank(rerank::Asked::read(body)?), "documents"),
            Protocol::Predict => (Form::Predict, "inputs"),
            _ => return Ok(None),
        };
        let limits = providers.filter_map(|provider| match form {
            Form::Embeddings => provider.embedding_batch,
            Form::Rerank(_) | Form::Predict => provider.scoring_batch,
        });
        let size = limits.min().map_or(usize::MAX, |most| most as usize);
        match form {
            Form::Embeddings | Form::Predict if body.list(field).len() <= size => return Ok(None),
            // Or a bad input in the last batch would be refused after the others were paid for.
            Form::Embeddings => _ = embeddings::measure(body.at(field))?,
            Form::Predict | Form::Rerank(_) => {}
        }

        let mut rest = body.clone();
        rest.unset(field);
        let batch = |texts: &[Value]| {
            let mut batch = rest.clone();
            batch.set(field, texts);
            batch
        };
        let bodies = body.list(field).chunks(size).map(batch).collect();
        Ok(Some(Self { bodies, size, form }))
    }

    /// The client's reply, from that of each batch. Nothing if one of those is unusable.
    pub fn join(self, replies: &[String]) -> Option<Value> {
        let mut parsed = replies
            .iter()
            .map(|it| serde_json::from_str::<Value>(it).ok());
        match self.form {
            Form::Rerank(asked) => asked.reply(replies, self.size),
            Form::Embeddings => join_embeddings(parsed.collect::<Option<_>>()?, self.size),
            Form::Predict => parsed
                .try_fold(Vec::new(), |mut all, reply| {
                    let reply = reply?;
                    // The labels of a single input may come without a list around them.
                    match reply.get(0)?.is_array() {
                        true => all.extend_from_slice(reply.as_array()?),
                        false => all.push(reply),
                    }
                    Some(all)
                })
                .map(Value::from),
        }
    }
}

fn join_embeddings(mut replies: Vec<Value>, size: usize) -> Option<Value> {
    let (mut data, mut tokens) = (Vec::new(), 0);
    for (first, reply) in (0..).step_by(size).zip(&mut replies) {
        tokens += reply.at("usage").count("prompt_tokens").unwrap_or(0);
        for (place, item) in (0..).zip(reply.list_mut("data")) {
            item.set("index", first + item.count("index").unwrap_or(place));
            data.push(item.take());
        }
    }
    let mut whole = replies.into_iter().next()?;
    whole.set("data", data);
    whole.set(
        "usage",
        json!({"prompt_tokens": tokens, "total_tokens": tokens}),
    );
    Some(whole)
}
