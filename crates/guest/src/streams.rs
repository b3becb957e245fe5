//! The component model's streams, made safe to use past their end.
//!
//! The host traps on a read or write after it has reported the other end closed, and wit-bindgen
//! does not always remember that it has. These let go of the handle as soon as it is reported.

use futures::future::{Fuse, LocalBoxFuture, pending};
use futures::{FutureExt, Stream, StreamExt};
use wit_bindgen::{StreamReader, StreamResult, StreamWriter};

/// How many bytes to ask for at once. Every read is a crossing.
const READ_SIZE: usize = 32 * 1024;

/// The reading end of a stream.
pub struct Source<T: 'static>(Option<StreamReader<T>>);

impl<T> From<StreamReader<T>> for Source<T> {
    fn from(reader: StreamReader<T>) -> Self {
        Self(Some(reader))
    }
}

impl<T> Source<T> {
    /// The items that are ready, at least one, or `None` at the end.
    pub async fn next(&mut self) -> Option<Vec<T>> {
        loop {
            let buffer = Vec::with_capacity(READ_SIZE / size_of::<T>().max(1));
            let (result, items) = self.0.as_mut()?.read(buffer).await;
            if result == StreamResult::Dropped {
                self.0 = None;
            }
            if !items.is_empty() {
                return Some(items);
            }
        }
    }

    /// The batches of [`Source::next`], as libraries take them.
    pub fn into_stream(self) -> impl Stream<Item = Vec<T>> {
        futures::stream::unfold(self, |mut source| async {
            Some((source.next().await?, source))
        })
        .fuse()
    }

    /// All items, up to the end.
    pub async fn collect(mut self) -> Vec<T> {
        let mut items = Vec::new();
        while let Some(more) = self.next().await {
            items.extend(more);
        }
        items
    }
}

/// The writing end of a stream.
pub struct Sink<T: 'static>(Option<StreamWriter<T>>);

impl<T> From<StreamWriter<T>> for Sink<T> {
    fn from(writer: StreamWriter<T>) -> Self {
        Self(Some(writer))
    }
}

impl<T> Sink<T> {
    /// False once the reader has left.
    pub async fn send(&mut self, items: Vec<T>) -> bool {
        if let Some(writer) = &mut self.0
            && !items.is_empty()
            && !writer.write_all(items).await.is_empty()
        {
            self.0 = None;
        }
        self.0.is_some()
    }

    /// Sends a library's stream until it ends or the reader leaves, and then drops both.
    pub async fn forward(mut self, mut batches: impl Stream<Item = Vec<T>> + Unpin) {
        while let Some(batch) = batches.next().await
            && self.send(batch).await
        {}
    }
}

/// Resolves when the owner of a stop signal closes it.
pub async fn stopped(mut signal: StreamReader<u8>) {
    while signal.read(Vec::with_capacity(1)).await.0 != StreamResult::Dropped {}
}

/// As [`stopped`], for a caller that may have given no signal.
pub fn watch(signal: Option<StreamReader<u8>>) -> Fuse<LocalBoxFuture<'static, ()>> {
    signal
        .map_or(pending().boxed_local(), |signal| {
            stopped(signal).boxed_local()
        })
        .fuse()
}
