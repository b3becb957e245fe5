use std::cell::Cell;

use proptest::prelude::*;
use whorl_types::common::{CachePolicy, Period, Scope, Today, Tokens, Unit};

use super::*;
use crate::reports::spent;
use crate::testing::{MemoryCounters, database};

const DEADLINE: i64 = 100;

fn cap(scope: Scope, period: Period, limit: u64) -> Cap {
    Cap { scope, period, unit: Unit::Tokens, limit }
}

fn caller(date: &str, user: &str, caps: &[Cap]) -> Caller {
    Caller {
        tenant: "acme".into(),
        key_id: None,
        project: Some("web".into()),
        user: Some(user.into()),
        caps: caps.to_vec(),
        today: Today { date: date.into(), day_ends_at: 1000, month_ends_at: 2000 },
        cache: CachePolicy { exact: false, semantic: false },
        trace_id: "t".into(),
    }
}

fn daily(limit: u64) -> Caller {
    caller("2027-01-31", "ann", &[cap(Scope::Tenant, Period::Day, limit)])
}

/// A token costs 2 picodollars.
fn claim(tokens: u64) -> Claim {
    Claim {
        model: "m".into(),
        provider: "p".into(),
        bound: Amount { tokens, cost: 2 * tokens },
        made_at: 0,
        deadline: DEADLINE,
    }
}

fn using(output: u64) -> Usage {
    Usage { tokens: Tokens { output, ..Tokens::NONE }, cost: Some(2 * output), estimated: false }
}

fn refusal(result: Result<Reservation>) -> BudgetRefusal {
    match result {
        Err(Error::BudgetExceeded(refusal)) => refusal,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

#[test]
fn the_stored_bits_never_move() {
    let bit = |scope, period, unit| Meter { scope, period, unit }.bit();
    assert_eq!(bit(Scope::Tenant, Period::Day, Unit::Usd), 2);
    assert_eq!(bit(Scope::Project, Period::Month, Unit::Tokens), 4 << 4);
    assert_eq!(bit(Scope::User, Period::Day, Unit::Tokens), 1 << 8);
}

#[test]
fn a_refusal_is_retryable_only_while_calls_in_flight_cause_it() {
    let ledger = Ledger { sql: &database(), counters: &MemoryCounters::default() };
    let first = ledger.reserve(&daily(100), claim(80)).unwrap();
    assert!(refusal(ledger.reserve(&daily(100), claim(70))).retryable);
    assert!(!refusal(ledger.reserve(&daily(100), Claim { made_at: DEADLINE, ..claim(70) })).retryable);
    ledger.settle(&daily(100), &first, using(30), "ok").unwrap();
    assert!(!refusal(ledger.reserve(&daily(100), claim(71))).retryable);
    assert!(ledger.reserve(&daily(100), claim(70)).is_ok());
}

#[test]
fn a_cap_that_is_set_later_counts_what_came_before() {
    let ledger = Ledger { sql: &database(), counters: &MemoryCounters::default() };
    let free = caller("2027-01-31", "ann", &[]);
    ledger.settle(&free, &ledger.reserve(&free, claim(500)).unwrap(), using(60), "ok").unwrap();
    for scope in [Scope::Tenant, Scope::Project, Scope::User] {
        let capped = Caller { caps: vec![Cap { unit: Unit::Usd, ..cap(scope, Period::Month, 200) }], ..free.clone() };
        assert!(ledger.reserve(&capped, claim(30)).is_ok());
        assert_eq!(refusal(ledger.reserve(&capped, claim(11))).used, 180);
    }
}

#[test]
fn a_spent_month_opens_again_and_a_call_that_spans_midnight_is_charged_to_one_period() {
    let ledger = Ledger { sql: &database(), counters: &MemoryCounters::default() };
    let [january, february] =
        ["2027-01-31", "2027-02-01"].map(|date| caller(date, "ann", &[cap(Scope::Tenant, Period::Month, 100)]));
    let late = ledger.reserve(&january, claim(100)).unwrap();
    assert_eq!(refusal(ledger.reserve(&january, claim(1))).resets_at, 2000);
    assert!(ledger.reserve(&february, claim(100)).is_ok());
    ledger.settle(&january, &late, using(100), "ok").unwrap();
    let settled = |caller| spent(ledger.sql, caller, Scope::Tenant, Period::Month).unwrap().settled.tokens;
    assert_eq!((settled(&january), settled(&february)), (100, 0));
}

/// Counters that let another caller run, or the process die, at any one increment.
struct Disturbed<'a> {
    inner: &'a MemoryCounters,
    countdown: Cell<u8>,
    /// Absent for a crash.
    racer: Option<&'a dyn Fn()>,
}

impl Counters for Disturbed<'_> {
    fn add(&self, key: &str, delta: i64) -> Result<i64> {
        match (self.countdown.get(), self.racer) {
            (0, None) => return Err(Error::Storage("the process has died".into())),
            (0, Some(racer)) => racer(),
            _ => {}
        }
        self.countdown.set(self.countdown.get().wrapping_sub(1));
        self.inner.add(key, delta)
    }
}

#[derive(Clone, Debug)]
enum Move {
    Reserve {
        user: usize,
        tokens: u64,
    },
    /// A cancelled call settles for little or nothing.
    Settle {
        percent: u64,
    },
    /// The process dies with a call in flight, which the operator may then release.
    Die {
        is_released: bool,
    },
}

fn moves(may_crash: bool) -> impl Strategy<Value = Vec<(Move, u8, bool)>> {
    let one = prop_oneof![
        4 => (0..2usize, 1..60u64).prop_map(|(user, tokens)| Move::Reserve { user, tokens }),
        3 => (0..=100u64).prop_map(|percent| Move::Settle { percent }),
        u32::from(may_crash) => any::<bool>().prop_map(|is_released| Move::Die { is_released }),
    ];
    prop::collection::vec((one, 0..12u8, any::<bool>().prop_map(move |crashes| crashes && may_crash)), 1..40)
}

proptest! {
    #![proptest_config(whorl_testing::seeded(128))]

    #[test]
    fn under_races_and_crashes_no_cap_is_passed_and_no_counter_falls_below_the_rows(
        (may_crash, moves) in any::<bool>().prop_flat_map(|may_crash| (Just(may_crash), moves(may_crash))),
    ) {
        let caps = [cap(Scope::Tenant, Period::Month, 400), Cap { unit: Unit::Usd, ..cap(Scope::Project, Period::Day, 700) }, cap(Scope::User, Period::Day, 200)];
        let callers = ["ann", "bob"].map(|user| caller("2027-01-31", user, &caps));
        let (sql, counters) = (database(), MemoryCounters::default());
        let calm = Ledger { sql: &sql, counters: &counters };
        let racer = || drop(calm.reserve(&callers[1], claim(25)).map(|held| calm.settle(&callers[1], &held, using(10), "ok").unwrap()));
        let mut in_flight: Vec<(usize, Reservation)> = Vec::new();

        for (next, countdown, crashes) in moves {
            let disturbed = Disturbed { inner: &counters, countdown: Cell::new(countdown), racer: (!crashes).then_some(&racer) };
            let ledger = Ledger { sql: &sql, counters: &disturbed };
            match (next, in_flight.is_empty()) {
                (Move::Reserve { user, tokens }, _) => in_flight.extend(ledger.reserve(&callers[user], claim(tokens)).map(|held| (user, held))),
                (_, true) => {}
                (Move::Settle { percent }, _) => {
                    let (user, held) = in_flight.remove(0);
                    _ = ledger.settle(&callers[user], &held, using(held.claim.bound.tokens * percent / 100), "ok");
                }
                (Move::Die { is_released }, _) => {
                    let (_, held) = in_flight.remove(0);
                    prop_assert!(!is_released || calm.release("acme", held.id).unwrap());
                }
            }
            for (caller, cap) in callers.iter().flat_map(|caller| caps.map(|cap| (caller, cap))) {
                let spend = spent(&sql, caller, cap.scope, cap.period).unwrap();
                let rows = spend.settled.of(cap.unit) + spend.unsettled.of(cap.unit);
                let payer = Payer::of(caller, users::find(&sql, "acme", caller.user.as_ref().unwrap()).unwrap());
                let counter = counters.add(&payer.counter(Meter { scope: cap.scope, period: cap.period, unit: cap.unit }), 0).unwrap();
                prop_assert!(rows <= cap.limit && counter >= rows as i64, "{rows} {counter} {cap:?}");
                prop_assert!(may_crash || counter == rows as i64, "{rows} {counter} {cap:?}");
            }
        }
    }
}

#[test]
fn a_call_that_was_released_and_then_ends_is_counted_once() {
    let ledger = Ledger { sql: &database(), counters: &MemoryCounters::default() };
    let held = ledger.reserve(&daily(100), claim(80)).unwrap();
    assert_eq!(
        [ledger.release("other", held.id), ledger.release("acme", held.id), ledger.release("acme", held.id)],
        [Ok(false), Ok(true), Ok(false)]
    );
    ledger.settle(&daily(100), &held, using(30), "ok").unwrap();
    assert!(ledger.reserve(&daily(100), claim(70)).is_ok());
    assert_eq!(refusal(ledger.reserve(&daily(100), claim(1))).used, 100);
}
