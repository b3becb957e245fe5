//! Runs several processes one step at a time, in a seeded order, and kills them at a chosen step.

use std::cell::RefCell;
use std::panic::resume_unwind;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

/// When, and whom, to kill.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Crash {
    Never,
    /// The process that is about to take this step.
    One(usize),
    /// Every process, before this step.
    All(usize),
}

pub type Process<'a> = Box<dyn FnOnce() + Send + 'a>;

/// The panic by which a process dies.
struct Killed;

/// A process's end of its two channels.
struct Turns {
    waiting: Sender<()>,
    may_go_on: Receiver<()>,
}

thread_local!(static TURNS: RefCell<Option<Turns>> = const { RefCell::new(None) });

/// Comes before everything that others can see. It returns when it is this process's turn, and
/// never if the process is killed. Outside a process it does nothing.
pub fn step() {
    TURNS.with_borrow(|turns| {
        if let Some(Turns { waiting, may_go_on }) = turns {
            waiting.send(()).unwrap();
            if may_go_on.recv().is_err() {
                resume_unwind(Box::new(Killed));
            }
        }
    });
}

/// Returns how many steps were taken.
pub fn run(processes: Vec<Process>, seed: u64, crash: Crash) -> usize {
    let mut random = fastrand::Rng::with_seed(seed);
    thread::scope(|scope| {
        let (mut threads, mut alive) = (Vec::new(), Vec::new());
        for process in processes {
            let ((waiting, is_waiting), (go_on, may_go_on)) = (channel(), channel());
            threads.push(scope.spawn(move || {
                TURNS.set(Some(Turns { waiting, may_go_on }));
                process();
            }));
            if is_waiting.recv().is_ok() {
                alive.push((go_on, is_waiting));
            }
        }

        let mut steps = 0;
        while !alive.is_empty() && crash != Crash::All(steps) {
            let next = random.usize(..alive.len());
            let (go_on, is_waiting) = &alive[next];
            let goes_on =
                crash != Crash::One(steps) && go_on.send(()).is_ok() && is_waiting.recv().is_ok();
            if !goes_on {
                alive.remove(next);
            }
            steps += 1;
        }

        drop(alive);
        for failure in threads.into_iter().filter_map(|thread| thread.join().err()) {
            if !failure.is::<Killed>() {
                resume_unwind(failure);
            }
        }
        steps
    })
}
