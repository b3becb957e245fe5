//! The documents and end users that a reply rests on.

use std::cell::RefCell;
use std::rc::Rc;

use whorl_types::common::{Caller, Source};

/// A handler adds to them, and whatever keeps the reply reads them: its trace, and its idempotent
/// replay.
#[derive(Clone, Default)]
pub struct Sources(Rc<RefCell<Vec<Source>>>);

impl Sources {
    pub fn add(&self, more: Vec<Source>) {
        whorl_types::sources::add(&mut self.0.borrow_mut(), more);
    }

    pub fn list(&self) -> Vec<Source> {
        self.0.borrow().clone()
    }

    /// The caller, as one who has read them.
    pub fn read_by(&self, caller: &Caller) -> Caller {
        Caller {
            sources: self.list(),
            ..caller.clone()
        }
    }
}
