//! Between the [`Stop`] future that libraries use and the `stop-signal` that components pass.

use std::pin::pin;
use std::task::Poll;

use futures::future::{Fuse, RemoteHandle, poll_fn};
use futures::{FutureExt, select_biased};
use whorl_ports::models::Stop;
use wit_bindgen::{StreamReader, StreamWriter};

/// Closes a callee's stop signal when a [`Stop`] resolves, or when the relay is dropped.
///
/// It watches only while the callee works. A task that waited for the `Stop` alone would keep its
/// request alive, and would trap if nothing but Rust could resolve it.
pub struct StopRelay {
    stop: Fuse<Stop>,
    writer: Option<StreamWriter<u8>>,
}

impl StopRelay {
    /// Takes both ends of a new `wit_stream`, and gives back the signal for the callee.
    pub fn new(
        stop: Stop,
        (writer, signal): (StreamWriter<u8>, StreamReader<u8>),
    ) -> (Self, StreamReader<u8>) {
        (
            Self {
                stop: stop.fuse(),
                writer: Some(writer),
            },
            signal,
        )
    }

    /// Watches while `work` runs.
    pub async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work.fuse());
        loop {
            select_biased! {
                () = &mut self.stop => self.writer = None,
                result = work => return result,
            }
        }
    }

    /// Watches in the background until `end` resolves, whatever the caller waits for meanwhile.
    ///
    /// The handle resolves as `end` does. Dropping it closes the signal.
    pub async fn until<T: 'static>(
        mut self,
        end: impl Future<Output = T> + 'static,
    ) -> RemoteHandle<T> {
        let (task, handle) = async move { self.during(end).await }.remote_handle();
        wit_bindgen::spawn(task);

        // wit-bindgen first polls a spawned task at the next wake-up, which may be far off.
        poll_fn(|context| {
            context.waker().wake_by_ref();
            Poll::Ready(())
        })
        .await;
        handle
    }
}
