use std::cell::Cell;

use proptest::prelude::*;
use whorl_types::common::{Origin, Tokens, Unit};

use super::counters::Increment;
use super::*;
use crate::database::Database;
use crate::testing::{MemoryCounters, Now, caller, cap, database};

const DEADLINE: i64 = 100;

fn daily(limit: u64) -> Caller {
    caller("2027-01-31", "ann", &[cap(Scope::Tenant, Period::Day, limit)])
}

impl Ledger<'_> {
    /// A token costs 2 picodollars, and a user is their own pseudonym.
    fn claim_at(&self, caller: &Caller, tokens: u64, at: Instant) -> Result<Reservation> {
        thread_local!(static LAST_ID: Cell<u32> = const { Cell::new(0) });
        LAST_ID.set(LAST_ID.get() + 1);
        let Caller { tenant, project, key_id, user, trace_id, today, .. } = caller.clone();
        let origin = Origin {
            tenant,
            project,
            key_id,
            pseudonym: user,
            trace_id,
            model: "m".into(),
            provider: "p".into(),
            prompt: None,
            at,
            day: today.date,
        };
        let bound = Amount { tokens, cost: 2 * tokens };
        self.reserve(
            caller,
            Reservation { id: LAST_ID.get().to_string(), origin, bound, deadline: DEADLINE, counters: 0 },
        )
        .now()
    }

    fn claim(&self, caller: &Caller, tokens: u64) -> Result<Reservation> {
        self.claim_at(caller, tokens, 0)
    }

    fn end(&self, reservation: &Reservation, tokens: u64) -> Result<()> {
        self.settle(reservation, using(tokens), "ok").now().map(drop)
    }

    /// What is settled and what is reserved under a cap.
    fn rows(&self, caller: &Caller, cap: Cap) -> (u64, u64) {
        let payer = Payer::calling(caller, caller.user.as_deref());
        let unsettled = self.unsettled(payer, cap.scope, cap.period).now().unwrap();
        (self.settled(payer, &[cap]).now().unwrap()[0].total.of(cap.unit), unsettled.of(cap.unit))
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
    let ledger =
        Ledger { journal: &Database::Sqlite(&database()), counters: &MemoryCounters::default(), sums_in: None };
    let first = ledger.claim(&daily(100), 80).unwrap();
    assert!(refusal(ledger.claim(&daily(100), 70)).retryable);
    assert!(!refusal(ledger.claim_at(&daily(100), 70, DEADLINE)).retryable);
    ledger.end(&first, 30).unwrap();
    assert!(!refusal(ledger.claim(&daily(100), 71)).retryable);
    assert!(ledger.claim(&daily(100), 70).is_ok());
}

#[test]
fn a_cap_that_is_set_later_counts_what_came_before() {
    let ledger =
        Ledger { journal: &Database::Sqlite(&database()), counters: &MemoryCounters::default(), sums_in: None };
    let free = caller("2027-01-31", "ann", &[]);
    ledger.end(&ledger.claim(&free, 500).unwrap(), 60).unwrap();
    for scope in [Scope::Tenant, Scope::Project, Scope::User] {
        let capped = Caller { caps: vec![Cap { unit: Unit::Usd, ..cap(scope, Period::Month, 200) }], ..free.clone() };
        assert!(ledger.claim(&capped, 30).is_ok());
        assert_eq!(refusal(ledger.claim(&capped, 11)).used, 180);
    }
}

#[test]
fn a_spent_month_opens_again_and_a_call_that_spans_midnight_is_charged_to_one_period() {
    let ledger =
        Ledger { journal: &Database::Sqlite(&database()), counters: &MemoryCounters::default(), sums_in: None };
    let [january, february] =
        ["2027-01-31", "2027-02-01"].map(|date| caller(date, "ann", &[cap(Scope::Tenant, Period::Month, 100)]));
    let late = ledger.claim(&january, 100).unwrap();
    assert_eq!(refusal(ledger.claim(&january, 1)).resets_at, 2000);
    assert!(ledger.claim(&february, 100).is_ok());
    ledger.end(&late, 100).unwrap();
    let settled = |caller| ledger.rows(caller, january.caps[0]).0;
    assert_eq!((settled(&january), settled(&february)), (100, 0));
}

/// Counters that let another caller run, or the process die, at any one increment.
struct Disturbed<'a> {
    inner: &'a MemoryCounters,
    countdown: Cell<u8>,
    /// Absent for a crash.
    racer: Option<&'a dyn Fn()>,
}

impl Increment for Disturbed<'_> {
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

fn at_each_level() -> [Cap; 3] {
    let in_usd = Cap { unit: Unit::Usd, ..cap(Scope::Project, Period::Day, 700) };
    [cap(Scope::Tenant, Period::Month, 400), in_usd, cap(Scope::User, Period::Day, 200)]
}

proptest! {
    #![proptest_config(whorl_testing::seeded(128))]

    #[test]
    fn under_races_and_crashes_no_cap_is_passed_and_no_counter_falls_below_the_rows(
        (may_crash, moves) in any::<bool>().prop_flat_map(|may_crash| (Just(may_crash), moves(may_crash))),
    ) {
        let caps = at_each_level();
        let callers = ["ann", "bob"].map(|user| caller("2027-01-31", user, &caps));
        let (sql, counters) = (database(), MemoryCounters::default());
        let calm = Ledger { journal: &Database::Sqlite(&sql), counters: &counters, sums_in: None };
        let racer = || drop(calm.claim(&callers[1], 25).map(|held| calm.end(&held, 10).unwrap()));
        let mut in_flight: Vec<Reservation> = Vec::new();

        for (next, countdown, crashes) in moves {
            let (countdown, racer) = (Cell::new(countdown), (!crashes).then_some(&racer as &dyn Fn()));
            let disturbed = Disturbed { inner: &counters, countdown, racer };
            let ledger = Ledger { journal: &Database::Sqlite(&sql), counters: &disturbed, sums_in: None };
            match (next, in_flight.is_empty()) {
                (Move::Reserve { user, tokens }, _) => in_flight.extend(ledger.claim(&callers[user], tokens)),
                (_, true) => {}
                (Move::Settle { percent }, _) => {
                    let held = in_flight.remove(0);
                    _ = ledger.end(&held, held.bound.tokens * percent / 100);
                }
                (Move::Die { is_released }, _) => {
                    let held = in_flight.remove(0);
                    prop_assert!(!is_released || calm.release("acme", &held.id).now().unwrap());
                }
            }
            for (caller, cap) in callers.iter().flat_map(|caller| caps.map(|cap| (caller, cap))) {
                let (settled, reserved) = calm.rows(caller, cap);
                let rows = settled + reserved;
                let meter = Meter { scope: cap.scope, period: cap.period, unit: cap.unit };
                let name = Payer::calling(caller, caller.user.as_deref()).counter(meter);
                let counter = counters.add(&format!("whorl/v1/{name}"), 0).unwrap();
                prop_assert!(rows <= cap.limit && counter >= rows as i64, "{rows} {counter} {cap:?}");
                prop_assert!(may_crash || counter == rows as i64, "{rows} {counter} {cap:?}");
            }
        }
    }

    #[test]
    fn sums_admit_exactly_what_fits_and_counters_can_take_over_between_calls(
        rounds in prop::collection::vec((any::<bool>(), prop::collection::vec((0..2usize, 1..220u64), 1..6)), 1..10),
    ) {
        let callers = ["ann", "bob"].map(|user| caller("2027-01-31", user, &at_each_level()));
        let (sql, counters) = (database(), MemoryCounters::default());
        let journal = &Database::Sqlite(&sql);
        let mut used = [0, 0];
        for (is_by_sums, calls) in rounds {
            let ledger = Ledger { journal, counters: &counters, sums_in: is_by_sums.then_some(&sql as &dyn Sql) };
            let mut in_flight = Vec::new();
            for (user, tokens) in calls {
                // The project's 700 picodollars are 350 tokens.
                let fits = used[user] + tokens <= 200 && used[0] + used[1] + tokens <= 350;
                let held = ledger.claim(&callers[user], tokens);
                prop_assert_eq!(held.is_ok(), fits);
                used[user] += if fits { tokens } else { 0 };
                in_flight.extend(held.map(|held| (user, held)));
            }
            for (user, held) in in_flight {
                ledger.end(&held, held.bound.tokens / 3).unwrap();
                used[user] -= held.bound.tokens - held.bound.tokens / 3;
            }
        }
    }
}

#[test]
fn a_call_that_was_released_and_then_ends_is_counted_once() {
    let ledger =
        Ledger { journal: &Database::Sqlite(&database()), counters: &MemoryCounters::default(), sums_in: None };
    let held = ledger.claim(&daily(100), 80).unwrap();
    assert_eq!(
        [
            ledger.release("other", &held.id).now(),
            ledger.release("acme", &held.id).now(),
            ledger.release("acme", &held.id).now()
        ],
        [Ok(false), Ok(true), Ok(false)]
    );
    ledger.end(&held, 30).unwrap();
    assert!(ledger.claim(&daily(100), 70).is_ok());
    assert_eq!(refusal(ledger.claim(&daily(100), 1)).used, 100);
}

#[test]
fn an_overdue_reservation_is_charged_in_full_and_once() {
    let ledger =
        Ledger { journal: &Database::Sqlite(&database()), counters: &MemoryCounters::default(), sums_in: None };
    let held = ledger.claim(&daily(100), 80).unwrap();
    let lost = |now| ledger.settle_overdue(now).now().unwrap().len();
    assert_eq!([DEADLINE + GRACE_MS - 1, DEADLINE + GRACE_MS, DEADLINE + GRACE_MS].map(lost), [0, 1, 0]);
    ledger.end(&held, 30).unwrap();
    assert_eq!(ledger.rows(&daily(100), daily(100).caps[0]), (80, 0));
    assert!(ledger.claim(&daily(100), 20).is_ok() && ledger.claim(&daily(100), 1).is_err());
}

#[test]
fn counters_that_were_lost_start_again_from_the_journal() {
    let journal = &Database::Sqlite(&database());
    let before = Ledger { journal, counters: &MemoryCounters::default(), sums_in: None };
    before.end(&before.claim(&daily(100), 80).unwrap(), 60).unwrap();
    let after = Ledger { journal, counters: &MemoryCounters::default(), sums_in: None };
    assert_eq!([30, 30, 10].map(|tokens| after.claim(&daily(100), tokens).is_ok()), [true, false, true]);
}
