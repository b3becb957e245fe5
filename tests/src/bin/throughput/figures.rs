//! Loads one subject, and prints its row.

use std::time::{Duration, Instant};

use bytes::Bytes;
use http::Method;
use serde_json::Value;
use whorl_e2e::Client;
use whorl_e2e::app::Group;
use whorl_e2e::instant::chat;

const CONNECTIONS: usize = 32;
const WARM_UP: Duration = Duration::from_secs(2);
const RUN: Duration = Duration::from_secs(3);

pub const HEAD: &str = "\
| Subject | 1 KB | streamed | 100 KB | streamed | Added mean | p50 | p99 | First token | MiB | Start |
|---|---|---|---|---|---|---|---|---|---|---|";

pub struct Subject {
    pub client: Client,
    pub path: &'static str,
    pub model: &'static str,
}

/// On one connection, in milliseconds: mean, p50, p99, and the median to a stream's first token.
#[derive(Clone, Copy, Default)]
pub struct Latency([f64; 4]);

impl Subject {
    fn body(&self, kilobytes: usize, stream: bool) -> Bytes {
        let mut body = chat(kilobytes, stream);
        body["model"] = Value::from(self.model);
        body.to_string().into()
    }

    /// Milliseconds until the answer's text began, and until its end.
    async fn call(&self, body: &Bytes) -> (f64, f64) {
        let (sent, mut text, mut first) = (Instant::now(), String::new(), None);
        let mut response = self.client.open(Method::POST, self.path, body.clone()).await;
        while let Some(chunk) = response.chunk().await.unwrap() {
            text += &String::from_utf8_lossy(&chunk);
            first = first.or(text.contains("thirty days").then(|| sent.elapsed()));
        }
        let first = first.filter(|_| response.status() == 200).unwrap_or_else(|| panic!("no answer: {text}"));
        (first.as_secs_f64() * 1e3, sent.elapsed().as_secs_f64() * 1e3)
    }

    async fn connection(&self, body: &Bytes, duration: Duration) -> Vec<(f64, f64)> {
        let (start, mut times) = (Instant::now(), Vec::new());
        while start.elapsed() < duration {
            times.push(self.call(body).await);
        }
        times
    }

    async fn per_second(&self, body: &Bytes, duration: Duration) -> f64 {
        let (start, load) = (Instant::now(), (0..CONNECTIONS).map(|_| self.connection(body, duration)));
        futures::future::join_all(load).await.concat().len() as f64 / start.elapsed().as_secs_f64()
    }

    async fn median_rate(&self, body: &Bytes) -> f64 {
        let mut rates = Vec::new();
        for _ in 0..3 {
            rates.push(self.per_second(body, RUN / 2).await);
        }
        percentile(rates, 50)
    }

    async fn latency(&self, can_stream: bool) -> Latency {
        let ends: Vec<_> = self.connection(&self.body(1, false), RUN).await.iter().map(|times| times.1).collect();
        let mut firsts = vec![f64::NAN];
        if can_stream {
            firsts = self.connection(&self.body(1, true), RUN / 3).await.iter().map(|times| times.0).collect();
        }
        let mean = ends.iter().sum::<f64>() / ends.len() as f64;
        Latency([mean, percentile(ends.clone(), 50), percentile(ends, 99), percentile(firsts, 50)])
    }

    /// `process` comes with the time that it took to listen. Latencies are printed less those of `direct`.
    pub async fn print_row(&self, name: &str, process: Option<(&Group, Duration)>, direct: Latency) -> Latency {
        let first_call = self.call(&self.body(1, false)).await.1;
        let probe = self.client.open(Method::POST, self.path, self.body(1, true)).await;
        let can_stream = probe.status() == 200 && probe.text().await.is_ok();
        self.per_second(&self.body(1, false), WARM_UP).await;
        let (mut cells, mut mib) = (vec![name.to_owned()], 0.0_f64);
        for (kilobytes, stream) in [(1, false), (1, true), (100, false), (100, true)] {
            let body = self.body(kilobytes, stream);
            let rate = if stream && !can_stream { f64::NAN } else { self.median_rate(&body).await };
            cells.push(format!("{rate:.0}"));
            mib = process.iter().map(|(group, _)| group.proportional_mib()).fold(mib, f64::max);
        }
        let latency = self.latency(can_stream).await;
        cells.extend(latency.0.iter().zip(direct.0).map(|(own, direct)| format!("{:.1}", own - direct)));
        cells.extend(process.map_or_else(<[String; 2]>::default, |(_, start)| {
            [format!("{mib:.0}"), format!("{:.1} s", start.as_secs_f64() + first_call / 1e3)]
        }));
        println!("| {} |", cells.join(" | ").replace("NaN", "fails"));
        latency
    }

    /// What a request to a new instance takes more than the next one, in milliseconds.
    pub async fn new_instance(&self) -> f64 {
        let (body, mut extra) = (self.body(1, false), Vec::new());
        for _ in 0..5 {
            // An instance is dropped after a second without work.
            tokio::time::sleep(Duration::from_millis(1300)).await;
            let cold = self.call(&body).await.1;
            tokio::time::sleep(Duration::from_millis(100)).await;
            extra.push(cold - self.call(&body).await.1);
        }
        percentile(extra, 50)
    }
}

fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() * percent / 100]
}
