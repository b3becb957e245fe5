//! The least that a Wasm proxy can do: the benchmark's upper limit.
//!
//! It posts each request's body to the address in `x-upstream`, and returns the reply.

use spin_sdk::wasip3::exports::http::handler;
use spin_sdk::wasip3::http::client;
use spin_sdk::wasip3::http::types::{ErrorCode, Fields, Method, Request, Response, Scheme};
use spin_sdk::wasip3::{wit_future, wit_stream};

pub struct Proxy;

#[cfg(target_arch = "wasm32")]
spin_sdk::wasip3::http::service::export!(Proxy);

impl handler::Guest for Proxy {
    async fn handle(request: Request) -> Result<Response, ErrorCode> {
        let upstream = String::from_utf8(request.get_headers().get("x-upstream").concat()).ok();
        let (_reading, read) = wit_future::new(|| Ok(()));
        let (mut incoming, _trailers) = Request::consume_body(request, read);
        let (_, body) = incoming.read(Vec::with_capacity(1 << 16)).await;

        let length = [(
            "content-length".to_owned(),
            body.len().to_string().into_bytes(),
        )];
        let headers = Fields::from_list(&length).map_err(|_| ErrorCode::HttpProtocolError)?;
        let (mut writer, contents) = wit_stream::new();
        let (no_trailers, trailers) = wit_future::new(|| Ok(None));
        let (outgoing, _sent) = Request::new(headers, Some(contents), trailers, None);
        let addressed = (outgoing.set_method(&Method::Post))
            .and(outgoing.set_scheme(Some(&Scheme::Http)))
            .and(outgoing.set_authority(upstream.as_deref()))
            .and(outgoing.set_path_with_query(Some("/")));
        addressed.map_err(|()| ErrorCode::HttpRequestUriInvalid)?;
        let write = async move {
            writer.write_all(body).await;
            drop((writer, no_trailers));
        };
        futures::join!(client::send(outgoing), write).0
    }
}
