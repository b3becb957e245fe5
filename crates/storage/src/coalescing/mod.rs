//! Lets the requests of one instance share their calls to the embedded stores.
//!
//! Such a call costs much more than the work in it: a change of threads on Spin, a commit, and for
//! a counter a sync of the disk. So a request first lets the others that are ready add their work,
//! and whichever comes back first does it for all. It never waits for company, so the groups grow
//! with the load.
//!
//! All work in a group was asked for before the group runs, and none of it has been answered. So
//! any order within it is one that the requests could have raced into.

mod increments;
mod queue;
mod statements;

pub use increments::CoalescedIncrements;
pub use statements::CoalescedStatements;
