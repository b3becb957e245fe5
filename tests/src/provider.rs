//! A scripted provider on loopback. It reads each request whole, and records it.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use http::HeaderMap;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;

#[derive(Clone, Debug)]
pub struct Received {
    pub path: String,
    pub headers: HeaderMap,
    pub bytes: Bytes,
    pub body: Value,
}

#[derive(Clone)]
pub enum Step {
    Send(Bytes),
    Pause(Duration),
    /// Waits for [`Provider::release`].
    Hold,
    /// Breaks the connection.
    Reset,
}

#[derive(Clone)]
pub struct Script {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub steps: Vec<Step>,
}

impl Script {
    pub fn json(status: u16, body: Value) -> Self {
        let body = body.to_string();
        let headers = vec![
            ("content-type", "application/json".into()),
            ("content-length", body.len().to_string()),
        ];
        Self {
            status,
            headers,
            steps: vec![Step::Send(body.into())],
        }
    }

    pub fn stream(frames: impl IntoIterator<Item = impl Into<Bytes>>) -> Self {
        let steps = frames
            .into_iter()
            .map(|frame| Step::Send(frame.into()))
            .collect();
        Self {
            status: 200,
            headers: vec![("content-type", "text/event-stream".into())],
            steps,
        }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    /// The index of the first step that sends `needle`.
    pub fn find(&self, needle: &str) -> usize {
        let sends_it = |step: &Step| matches!(step, Step::Send(bytes) if String::from_utf8_lossy(bytes).contains(needle));
        self.steps.iter().position(sends_it).unwrap()
    }

    /// Inserts a step after the first `count`.
    pub fn after(mut self, count: usize, step: Step) -> Self {
        self.steps.insert(count, step);
        self
    }
}

type Playwright = dyn Fn(usize, &Received) -> Script + Send + Sync;

struct State {
    script: Box<Playwright>,
    received: Mutex<Vec<Received>>,
    released: watch::Sender<bool>,
    open_replies: AtomicUsize,
}

pub struct Provider {
    /// Without a path.
    pub url: String,
    state: Arc<State>,
}

impl Provider {
    pub async fn always(script: Script) -> Self {
        Self::start(move |_, _| script.clone()).await
    }

    /// Plays the scripts in turn, and the last one from then on.
    pub async fn in_turn(scripts: impl Into<Vec<Script>>) -> Self {
        let scripts = scripts.into();
        Self::start(move |number, _| scripts[number.min(scripts.len() - 1)].clone()).await
    }

    /// `script` gets the number of earlier requests, and this one.
    pub async fn start(
        script: impl Fn(usize, &Received) -> Script + Send + Sync + 'static,
    ) -> Self {
        let state = Arc::new(State {
            script: Box::new(script),
            received: Mutex::default(),
            released: watch::Sender::new(false),
            open_replies: AtomicUsize::new(0),
        });
        let shared = Arc::clone(&state);
        Self {
            url: serve(move |request| play(Arc::clone(&shared), request)).await,
            state,
        }
    }

    pub fn received(&self) -> Vec<Received> {
        self.state.received.lock().unwrap().clone()
    }

    pub fn calls(&self) -> usize {
        self.state.received.lock().unwrap().len()
    }

    /// Replies that have neither ended nor lost their connection.
    pub fn open_replies(&self) -> usize {
        self.state.open_replies.load(Ordering::SeqCst)
    }

    pub fn release(&self) {
        self.state.released.send_replace(true);
    }

    /// A configuration whose one model, `small`, is served here at $1 in and $2 out.
    pub fn config(&self, kind: &str) -> String {
        let base = if kind == "anthropic" { "" } else { "/v1" };
        format!(
            "[providers.scripted]\nkind = \"{kind}\"\nendpoint = \"{}{base}\"\nsecret = \"openai_api_key\"\n\n\
             [models.small]\nprovider = \"scripted\"\nupstream = \"upstream-small\"\nprice = {{ input = 1.0, output = 2.0 }}\n",
            self.url
        )
    }
}

pub type Response = http::Response<UnsyncBoxBody<Bytes, io::Error>>;

/// Serves on a free loopback port for as long as the runtime lives, and returns the URL.
pub async fn serve<F>(
    respond: impl Fn(http::Request<Incoming>) -> F + Clone + Send + 'static,
) -> String
where
    F: Future<Output = hyper::Result<Response>> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            stream.set_nodelay(true).unwrap();
            let service = hyper::service::service_fn(respond.clone());
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    });
    url
}

struct OpenReply(Arc<State>);

impl Drop for OpenReply {
    fn drop(&mut self) {
        self.0.open_replies.fetch_sub(1, Ordering::SeqCst);
    }
}

async fn play(state: Arc<State>, request: http::Request<Incoming>) -> hyper::Result<Response> {
    let (head, body) = request.into_parts();
    let bytes = body.collect().await?.to_bytes();
    let body = serde_json::from_slice(&bytes).unwrap_or_default();
    let request = Received {
        path: head.uri.to_string(),
        headers: head.headers,
        bytes,
        body,
    };
    let script = {
        let mut received = state.received.lock().unwrap();
        received.push(request.clone());
        (state.script)(received.len() - 1, &request)
    };
    state.open_replies.fetch_add(1, Ordering::SeqCst);
    let open = OpenReply(state);
    let frames = futures::stream::iter(script.steps).filter_map(move |step| {
        let mut released = open.0.released.subscribe();
        async move {
            // Lets hyper flush, so that each step leaves as a packet of its own.
            tokio::task::yield_now().await;
            match step {
                Step::Send(bytes) => return Some(Ok(Frame::data(bytes))),
                Step::Reset => return Some(Err(io::ErrorKind::ConnectionReset.into())),
                Step::Pause(duration) => tokio::time::sleep(duration).await,
                Step::Hold => drop(released.wait_for(|released| *released).await),
            }
            None
        }
    });
    let head = script
        .headers
        .iter()
        .fold(http::Response::builder(), |head, (name, value)| {
            head.header(*name, value)
        });
    Ok(head
        .status(script.status)
        .body(StreamBody::new(frames).boxed_unsync())
        .unwrap())
}
