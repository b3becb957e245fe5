//! HTTP: routes, limits on input, and server-sent events. A request's way is in `pipeline`.

mod audit;
mod bulk;
mod context;
mod directory;
mod dispatch;
mod envelope;
mod error;
mod event_writer;
mod events;
mod guards;
mod handlers;
mod input;
mod kept_texts;
mod page;
mod pipeline;
mod reply;
mod request;
mod response;
mod routes;
mod sources;
mod table;
mod trace;
mod upload;
mod view;

mod bindings {
    whorl_types::bindings!("whorl:api/api", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/settings@0.1.0": settings,
        "whorl:types/documents@0.1.0": documents,
        "whorl:types/answers@0.1.0": answers,
        "whorl:types/calls@0.1.0": calls,
        "whorl:types/questions@0.1.0": questions,
        "whorl:types/records@0.1.0": records,
        "whorl:types/access@0.1.0": access,
        "whorl:types/assistant@0.1.0": assistant,
        "whorl:types/facts@0.1.0": facts,
        "whorl:types/billing@0.1.0": billing,
        "whorl:types/telemetry@0.1.0": telemetry,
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
        pipeline::serve(request::Request::new(request)).await
    }
}
