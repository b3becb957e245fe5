//! HTTP: routes, limits on input, SSE. Turns a key into the one `caller` that is passed down.

mod accounts;
mod bulk;
mod dispatch;
mod envelope;
mod error;
mod events;
mod glance;
mod guards;
mod handlers;
mod input;
mod metrics;
mod page;
mod reply;
mod request;
mod routes;
mod sources;
mod table;
mod trace;
mod upload;
mod view;
mod visit;

mod bindings {
    whorl_types::bindings!("whorl:api/api", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/documents@0.1.0": documents,
        "whorl:types/answers@0.1.0": answers,
        "whorl:types/calls@0.1.0": calls,
    }, {
        "whorl:types/definitions@0.1.0": whorl_definitions::wit,
        "whorl:types/runs@0.1.0": whorl_definitions::wit,
        "whorl:types/evals@0.1.0": whorl_evals::wit,
    });
}

use spin_sdk::wasip3::exports::http::handler;
use spin_sdk::wasip3::http::types::{ErrorCode, Request, Response};

pub struct Api;

#[cfg(target_arch = "wasm32")]
spin_sdk::wasip3::http::service::export!(Api);

impl handler::Guest for Api {
    async fn handle(request: Request) -> Result<Response, ErrorCode> {
        let mut request = request::Request::new(request);
        let mut visit = visit::Visit::new(&request);
        let result = dispatch::respond(&mut request, &mut visit).await;
        visit.answer(request, result).await
    }
}
