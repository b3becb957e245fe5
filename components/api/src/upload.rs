//! The body of a request as it arrives. It is acted on only once it has arrived whole.

use std::time::Duration;

use spin_sdk::wasip3::http::types::{self as wasi, ErrorCode, Fields};
use spin_sdk::wasip3::wit_future;
use whorl_guest::WASI;
use whorl_guest::streams::Source;
use whorl_ports::Stopwatch;
use wit_bindgen::{FutureReader, FutureWriter};

use crate::error::{ApiError, Result};

/// A client that stalls, or sends a byte now and then, would else keep its slot for ever.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
const LONGEST_UPLOAD: Duration = Duration::from_secs(600);

/// How much of a refused body is still read and thrown away.
const DRAIN_LIMIT: usize = 64 << 20;

pub struct Upload {
    /// Absent once it has all been read, or has been given up.
    bytes: Option<Source<u8>>,
    /// Fails if the connection broke before the body's end.
    ending: Option<FutureReader<Result<Option<Fields>, ErrorCode>>>,
    clock: Stopwatch,
    /// Dropping it tells the host that the request is no longer needed.
    _reading: FutureWriter<Result<(), ErrorCode>>,
}

impl Upload {
    pub fn of(request: wasi::Request, clock: Stopwatch) -> Self {
        let (reading, read) = wit_future::new(|| Ok(()));
        let (bytes, ending) = wasi::Request::consume_body(request, read);
        Self {
            bytes: Some(bytes.into()),
            ending: Some(ending),
            clock,
            _reading: reading,
        }
    }

    /// `declared` is its `Content-Length`.
    pub async fn read(&mut self, declared: Option<u64>, limit: usize) -> Result<Vec<u8>> {
        if declared.is_some_and(|length| length > limit as u64) {
            return Err(ApiError::too_large(limit));
        }
        let mut body = Vec::new();
        while let Some(more) = self.next().await? {
            body.extend(more);
            if body.len() > limit {
                return Err(ApiError::too_large(limit));
            }
            // Waiting for the end of the stream would be one more trip through the host.
            if declared == Some(body.len() as u64) {
                self.bytes = None;
            }
        }
        let is_whole = match (declared, self.ending.take()) {
            (Some(length), _) => body.len() as u64 == length,
            (None, Some(ending)) => WASI
                .within(LONGEST_SILENCE, ending.into_future())
                .await
                .is_some_and(|it| it.is_ok()),
            (None, None) => false,
        };
        if !is_whole {
            return Err(ApiError::invalid(format!(
                "the body was cut off after {} bytes",
                body.len()
            )));
        }
        Ok(body)
    }

    /// Many clients send all of a body before they read. Unless it is taken, they see a reset
    /// connection in place of the refusal.
    pub async fn drain(mut self) {
        let mut drained = 0;
        while drained < DRAIN_LIMIT
            && let Ok(Some(bytes)) = self.next().await
        {
            drained += bytes.len();
        }
    }

    async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(bytes) = &mut self.bytes else {
            return Ok(None);
        };
        let problem = match WASI.within(LONGEST_SILENCE, bytes.next()).await {
            None => format!(
                "no more of the body came for {} s",
                LONGEST_SILENCE.as_secs()
            ),
            Some(Some(_)) if self.clock.elapsed() > LONGEST_UPLOAD => {
                format!(
                    "the body took more than {} s to arrive",
                    LONGEST_UPLOAD.as_secs()
                )
            }
            Some(more) => return Ok(more),
        };
        self.bytes = None;
        Err(ApiError::new(408, "BODY_TIMEOUT", problem))
    }
}
