//! Serves HTTP/1.1 until the process is asked to stop, and then lets requests in flight finish.

use std::convert::Infallible;
use std::error::Error;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result};
use http::{HeaderName, HeaderValue};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use crate::signals::Signals;

const BACKLOG: u32 = 4096;

/// How long a client may take over the head of a request, or stay idle between two.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);

/// Where the app looks for its client's address.
const CLIENT_HEADER: HeaderName = HeaderName::from_static("spin-client-addr");

/// How long the app gets to notice that a client has gone, and to settle its call.
pub(crate) const SETTLING_TIME: Duration = Duration::from_secs(4);

/// A bound address, on which nothing is served yet.
pub struct Listener {
    socket: TcpListener,
    drain_time: Duration,
}

/// What is known once the last connection has closed.
pub(crate) struct Drained {
    /// When the time for draining ends, or ended.
    pub deadline: Instant,
    /// When a connection last broke. The app may still be at work on its request.
    pub last_break: Option<Instant>,
    pub signals: Signals,
}

impl Listener {
    /// Binds `address`. Requests in flight may go on for `drain_time` after a signal to stop.
    pub fn bind(address: SocketAddr, drain_time: Duration) -> Result<Self> {
        let listen = || {
            let socket = if address.is_ipv4() {
                TcpSocket::new_v4()?
            } else {
                TcpSocket::new_v6()?
            };
            // On Windows this option would let a second server take the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            socket.listen(BACKLOG)
        };
        Ok(Self {
            socket: listen().with_context(|| format!("cannot listen on {address}"))?,
            drain_time,
        })
    }

    /// Calls `new_handler` for each connection. Like Spin, it prints `Serving {url}` when ready.
    pub(crate) async fn serve<Handler, Reply, B>(
        self,
        new_handler: impl Fn() -> Handler,
    ) -> Result<Drained>
    where
        Handler: Fn(http::Request<Incoming>) -> Reply + Send + 'static,
        Reply: Future<Output = http::Response<B>> + Send + 'static,
        B: Body<Data: Send, Error: Into<Box<dyn Error + Send + Sync>>> + Send + 'static,
    {
        let mut signals = Signals::listen().context("cannot listen for signals")?;
        let (stopping, mut connections, mut last_break) =
            (watch::Sender::new(()), JoinSet::new(), None);
        let mut note_end = |ended| {
            if !matches!(ended, Ok(Ended::Cleanly)) {
                last_break = Some(Instant::now());
            }
        };

        println!("Serving http://{}", self.socket.local_addr()?);
        loop {
            tokio::select! {
                (stream, client) = accept(&self.socket) => {
                    connections.spawn(serve_connection(stream, client, new_handler(), stopping.subscribe()));
                }
                Some(ended) = connections.join_next() => note_end(ended),
                () = signals.next() => break,
            }
        }

        drop(self.socket);
        stopping.send_replace(());
        let seconds = self.drain_time.as_secs();
        tracing::info!("Stopping. Requests in flight have {seconds} s, or until another signal");
        let mut deadline = Instant::now() + self.drain_time;
        while !connections.is_empty() && Instant::now() < deadline {
            tokio::select! {
                Some(ended) = connections.join_next() => note_end(ended),
                () = sleep_until(deadline) => {}
                () = signals.next() => deadline = Instant::now(),
            }
        }

        connections.abort_all();
        while let Some(ended) = connections.join_next().await {
            note_end(ended);
        }
        Ok(Drained {
            deadline,
            last_break,
            signals,
        })
    }
}

async fn accept(socket: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match socket.accept().await {
            Ok(accepted) => return accepted,
            // Usually out of file descriptors, which passes as connections close.
            Err(error) => tracing::warn!("cannot accept a connection: {error}"),
        }
        sleep(Duration::from_millis(100)).await;
    }
}

enum Ended {
    Cleanly,
    Broken,
}

async fn serve_connection<Reply, B>(
    stream: TcpStream,
    client: SocketAddr,
    handler: impl Fn(http::Request<Incoming>) -> Reply,
    mut stopping: watch::Receiver<()>,
) -> Ended
where
    Reply: Future<Output = http::Response<B>>,
    B: Body<Error: Into<Box<dyn Error + Send + Sync>>> + 'static,
{
    _ = stream.set_nodelay(true);
    let client = HeaderValue::try_from(client.to_string());
    let service = service_fn(move |mut request: http::Request<Incoming>| {
        if let Ok(client) = &client {
            request.headers_mut().insert(CLIENT_HEADER, client.clone());
        }
        let reply = handler(request);
        async move { Ok::<_, Infallible>(reply.await) }
    });
    let mut options = http1::Builder::new();
    options
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT);
    let mut connection = pin!(options.serve_connection(TokioIo::new(stream), service));

    let result = tokio::select! {
        result = connection.as_mut() => result,
        _ = stopping.changed() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    match result {
        // The only timeout is for a head, and without one the app has seen nothing.
        Err(error) if !error.is_timeout() => Ended::Broken,
        _ => Ended::Cleanly,
    }
}
