//! OpenAI's embeddings, served by the built-in model.

use serde_json::Value;
use whorl_ports::{BuiltIn, Stopwatch, fields};
use whorl_protocol::embeddings::{self, TextRequest};
use whorl_text::is_foreign;
use whorl_types::calls::Head;
use whorl_types::inference::Lane;
use whorl_types::{BUILT_IN_EMBEDDER, Error, Result};

use crate::dispatch::Dispatch;

const DIMENSIONS: u64 = 384;

/// A request with more bytes of text than this is bulk.
const MOST_INTERACTIVE_BYTES: usize = 2048;

/// How many inputs have their language told, which takes a moment for each.
const MOST_LOOKED_AT: usize = 16;

/// The head, and the whole reply.
pub async fn serve(dispatch: &mut Dispatch, body: &Value) -> Result<(Head, String)> {
    if !dispatch.gateway.settings.built_in.embeds {
        return Err(Error::InvalidRequest(format!(
            "the built-in model `{BUILT_IN_EMBEDDER}` is not here: name a listed model, or have the \
             operator run `whorl models pull`"
        )));
    }

    let TextRequest { texts, base64 } = TextRequest::read(body, DIMENSIONS)?;
    let mut warnings = Vec::new();
    if let Some(at) = texts
        .iter()
        .take(MOST_LOOKED_AT)
        .position(|text| is_foreign(text))
    {
        let problem =
            format!("`{BUILT_IN_EMBEDDER}` knows only English, and input {at} is not that");
        // To this model, any two such texts are alike, so a grade by it would mean nothing.
        if dispatch.caller.is_trial {
            return Err(Error::InvalidRequest(format!(
                "{problem}: set an `embedding_model`"
            )));
        }
        warnings.push(problem);
    }

    let (clock, inputs) = (Stopwatch::start(dispatch.gateway.system), texts.len());
    let is_small = texts.iter().map(String::len).sum::<usize>() <= MOST_INTERACTIVE_BYTES;
    let lane = if is_small {
        Lane::Interactive
    } else {
        Lane::Bulk
    };
    let embedded = dispatch
        .gateway
        .embed(&dispatch.caller.tenant, lane, texts)
        .await?;
    dispatch
        .spans
        .push(clock.span("embed", fields![model = BUILT_IN_EMBEDDER, inputs = inputs]));

    let cut = embedded.iter().filter(|it| it.is_cut).count();
    if cut > 0 {
        warnings.push(format!(
            "only the first 254 tokens were read of {cut} of the inputs"
        ));
    }
    let head = Head {
        model: BUILT_IN_EMBEDDER.into(),
        cache_hit: None,
        warnings,
    };
    let vectors = embedded.into_iter().map(|it| it.vector);
    Ok((
        head,
        embeddings::write_reply(BUILT_IN_EMBEDDER, vectors, base64),
    ))
}
