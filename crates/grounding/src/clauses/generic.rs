//! English words with which a writer joins and rounds off facts, and which add none.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::{clauses, roots};

const WORDS: &str = "\
    able achieve actually additional address again allow along already alternative among amount \
    another answer appear apply approach appropriate approximately area around article aspect \
    associated available basic become begin better called case certain characterized choose come \
    common complete consider consist contain context continue create depend describe desired \
    detail determine difference different discuss documentation done due enable ensure especially \
    essential even example exactly explain factor feature finally find first following form \
    further generally get give given go going help here important include indicate individual \
    information instance instead instruction involve issue item keep key kind known lead let like \
    list located look made main make manner many mean mention method more most much multiple \
    necessary need next note now number occur offer often once one option order out overall over \
    particular passage people perform person place point possible potential primarily procedure \
    process proper provide purpose put range rather recommend refer regard related represent \
    require respectively result say see serve set several show similar simply since situation \
    something sometimes source specific specify start state step still suggest sure take term \
    thing time together try type under until use used using utilize variety various vary want way \
    well whether whole work yet";

/// Whether a root is of one of them.
pub fn has(root: &str) -> bool {
    // A word that has an opposite says something.
    static ROOTS: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let all = roots(&clauses(WORDS)).into_iter();
        all.filter(|root| !root.starts_with('#')).collect()
    });
    ROOTS.contains(root)
}
