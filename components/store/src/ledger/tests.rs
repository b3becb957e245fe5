use proptest::prelude::*;
use whorl_types::common::{CachePolicy, Limits, Tokens, Usage};

use super::*;
use crate::testing::{MemoryCounters, at, database};

const NOON: &str = "2027-01-31T12:00:00Z";

fn caller(daily_tokens: Option<u64>, monthly_tokens: Option<u64>) -> Caller {
    let limits = Limits { daily_tokens, monthly_tokens };
    Caller {
        tenant: "acme".into(),
        key_id: None,
        project: None,
        limits,
        cache: CachePolicy { exact: false, semantic: false },
        trace_id: "t".into(),
    }
}

fn charge(output: u64) -> Charge {
    let usage = Usage { tokens: Tokens { output, ..Tokens::NONE }, ..Usage::NONE };
    Charge { model: "m".into(), provider: "p".into(), usage, outcome: "ok".into() }
}

fn refusal(result: Result<Reservation>) -> BudgetRefusal {
    match result {
        Err(Error::BudgetExceeded(refusal)) => refusal,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

#[test]
fn settling_frees_what_was_not_used() {
    let ledger = Ledger { sql: &database(), counters: &MemoryCounters::default() };
    let caller = caller(Some(100), None);
    let first = ledger.reserve(&caller, 80, at(NOON)).unwrap();
    assert_eq!(refusal(ledger.reserve(&caller, 70, at(NOON))).used, 80);
    ledger.settle(&caller, &first, &charge(30)).unwrap();
    assert!(ledger.reserve(&caller, 70, at(NOON)).is_ok());
    assert_eq!(refusal(ledger.reserve(&caller, 1, at(NOON))).used, 100);
}

#[test]
fn a_call_that_one_cap_refuses_costs_nothing_at_the_other() {
    let ledger = Ledger { sql: &database(), counters: &MemoryCounters::default() };
    assert_eq!(refusal(ledger.reserve(&caller(Some(10), Some(100)), 50, at(NOON))).period, Period::Day);
    assert!(ledger.reserve(&caller(None, Some(100)), 100, at(NOON)).is_ok());
}

#[test]
fn a_cap_that_is_set_later_counts_what_came_before() {
    let ledger = Ledger { sql: &database(), counters: &MemoryCounters::default() };
    let (free, capped) = (caller(None, None), caller(Some(100), None));
    ledger.settle(&free, &ledger.reserve(&free, 500, at(NOON)).unwrap(), &charge(60)).unwrap();
    assert!(ledger.reserve(&capped, 30, at(NOON)).is_ok());
    assert_eq!(refusal(ledger.reserve(&capped, 11, at(NOON))).used, 90);
}

#[test]
fn a_spent_month_opens_again_and_a_late_settlement_stays_in_it() {
    let ledger = Ledger { sql: &database(), counters: &MemoryCounters::default() };
    let (caller, february) = (caller(None, Some(100)), at("2027-02-01T00:00:00Z"));
    let late = ledger.reserve(&caller, 100, february - 1).unwrap();
    assert_eq!(refusal(ledger.reserve(&caller, 1, february - 1)).resets_at, february);
    assert!(ledger.reserve(&caller, 100, february).is_ok());
    ledger.settle(&caller, &late, &charge(100)).unwrap();
    assert_eq!(spent(ledger.sql, "acme", Period::Month, february - 1).unwrap().tokens, 100);
    assert_eq!(spent(ledger.sql, "acme", Period::Month, february).unwrap().tokens, 0);
}

proptest! {
    #![proptest_config(whorl_testing::seeded(64))]

    #[test]
    fn a_call_is_admitted_exactly_when_it_fits(steps in prop::collection::vec((1..60u64, 0..=100u64, any::<bool>()), 1..40)) {
        let ledger = Ledger { sql: &database(), counters: &MemoryCounters::default() };
        let caller = caller(Some(300), Some(400));
        let (mut settled, mut in_flight) = (0, Vec::<Reservation>::new());
        for (bound, percent_used, settle_one) in steps {
            let fits = settled + in_flight.iter().map(|r| r.tokens).sum::<u64>() + bound <= 300;
            let result = ledger.reserve(&caller, bound, at(NOON));
            prop_assert_eq!(result.is_ok(), fits);
            in_flight.extend(result);
            if let Some(oldest) = (settle_one && !in_flight.is_empty()).then(|| in_flight.remove(0)) {
                let used = oldest.tokens * percent_used / 100;
                ledger.settle(&caller, &oldest, &charge(used)).unwrap();
                settled += used;
            }
        }
        prop_assert_eq!(spent(ledger.sql, "acme", Period::Day, at(NOON)).unwrap().tokens, settled);
    }
}
