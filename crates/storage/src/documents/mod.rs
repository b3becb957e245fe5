//! A tenant's documents and their indexes, in SQLite or Postgres.
//!
//! Each version of a document is a row of the table `documents`. In SQLite those share one write
//! lock with the ledger, so no job here is one long transaction:
//!
//! - A large version is *staged* piece by piece, and then *published* in one step.
//! - What is deleted or replaced is *hidden* in one step, and then *purged* piece by piece.
//!
//! The column `pending` marks a row that is between two steps. Readers pass over its chunks, and
//! maintenance finishes what a crash has left.

mod chunk_filter;
pub mod commit;
pub mod hide;
mod keywords;
mod languages;
mod listing;
pub mod namespace;
mod node;
pub mod pacer;
pub mod purge;
mod read;
mod search;
mod selection;
mod statement;
mod tombstones;
pub mod vectors;
