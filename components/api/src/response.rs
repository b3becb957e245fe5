//! The host's response, and the writing end of its body.

use spin_sdk::wasip3::http::types::{ErrorCode, Fields, Response};
use spin_sdk::wasip3::{wit_future, wit_stream};
use wit_bindgen::{FutureWriter, StreamWriter};

use crate::reply::Headers;

/// `write` goes on after the head has been returned.
pub fn send(
    status: u16,
    headers: Headers,
    head_only: bool,
    write: impl AsyncFnOnce(BodyWriter) + 'static,
) -> Result<Response, ErrorCode> {
    let headers: Vec<_> = headers
        .into_iter()
        .map(|(name, value)| (name, value.into_bytes()))
        .collect();
    let (bytes, contents) = wit_stream::new();
    let (ending, trailers) = wit_future::new(|| Ok(None));
    // Before anything can fail, since `write` also gives back what the request holds.
    wit_bindgen::spawn(async { write(BodyWriter { bytes, ending }).await });
    let headers = Fields::from_list(&headers).map_err(|_| ErrorCode::InternalError(None))?;
    let (response, _sent) = Response::new(headers, (!head_only).then_some(contents), trailers);
    response
        .set_status_code(status)
        .map_err(|()| ErrorCode::InternalError(None))?;
    Ok(response)
}

/// Dropping it ends the body.
pub struct BodyWriter {
    bytes: StreamWriter<u8>,
    ending: FutureWriter<Result<Option<Fields>, ErrorCode>>,
}

impl BodyWriter {
    /// False if the client has left.
    pub async fn write_all(&mut self, bytes: Vec<u8>) -> bool {
        self.bytes.write_all(bytes).await.is_empty()
    }

    /// Breaks the connection, so that the client cannot take what it has for the whole.
    pub fn abort(self) {
        let Self { ending, .. } = self;
        wit_bindgen::spawn(async {
            _ = ending.write(Err(ErrorCode::ConnectionWriteTimeout)).await
        });
    }
}
