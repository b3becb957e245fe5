//! Chores that block or must keep time, each on a thread of its own.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

/// Does `chore` after each `period`, for as long as anyone else holds `subject`.
pub fn spawn<T: Send + Sync + 'static>(
    name: &str,
    period: Duration,
    subject: &Arc<T>,
    mut chore: impl FnMut(&T) + Send + 'static,
) -> io::Result<()> {
    let subject = Arc::downgrade(subject);
    let repeat = move || {
        loop {
            thread::sleep(period);
            let Some(subject) = subject.upgrade() else {
                return;
            };
            chore(&subject);
        }
    };
    thread::Builder::new()
        .name(name.to_owned())
        .spawn(repeat)
        .map(drop)
}
