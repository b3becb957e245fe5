//! The ledger's rules, on a real database. Races and crashes are in the workspace's simulation.

#![cfg(test)]

use std::time::Duration;

use proptest::prelude::*;
use whorl_ledger::{LOST, Ledger};
use whorl_storage::testing::{Now, backends, caller, cap, embedded};
use whorl_storage::{Backends, Drivers, Embedded};
use whorl_testing::Simulated;
use whorl_types::billing::Estimate;
use whorl_types::common::{
    Amount, BudgetRefusal, Caller, Cap, Period, Reservation, Scope, Tokens, Unit, Usage,
};
use whorl_types::{Error, Result};

const LONGEST_CALL: Duration = Duration::from_millis(100);
const GRACE: Duration = Duration::from_secs(5);

fn new_ledger() -> (Ledger<'static>, &'static Simulated) {
    let system = Simulated::new(0);
    (backends(embedded(), system).ledger(), system)
}

fn daily(limit: u64) -> Caller {
    caller(
        "2027-01-31",
        "ann",
        &[cap(Scope::Tenant, Period::Day, limit)],
    )
}

/// A token costs 2 picodollars.
fn reserve(ledger: Ledger, caller: &Caller, tokens: u64) -> Result<Reservation> {
    let (bound, longest_ms) = (
        Amount {
            tokens,
            cost: 2 * tokens,
        },
        LONGEST_CALL.as_millis() as u64,
    );
    ledger
        .reserve(
            caller,
            &Estimate {
                expected_tokens: 0,
                open_tokens: 0,
                model: "m".into(),
                provider: "p".into(),
                bound,
                longest_ms,
            },
        )
        .now()
}

fn settle(ledger: Ledger, reservation: &Reservation, output: u64) {
    let usage = Usage {
        tokens: Tokens {
            output,
            ..Tokens::NONE
        },
        cost: Some(2 * output),
        estimated: false,
    };
    ledger.settle(reservation, usage, "ok").now().unwrap();
}

fn refusal(result: Result<Reservation>) -> BudgetRefusal {
    match result {
        Err(Error::BudgetExceeded(refusal)) => refusal,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

/// The tenant's tokens of the month that are settled, and that are reserved.
fn books(ledger: Ledger, caller: &Caller) -> (u64, u64) {
    let month = ledger.spent(caller, Scope::Tenant).now().unwrap().month;
    (month.settled.tokens, month.unsettled.tokens)
}

#[test]
fn a_refusal_is_retryable_only_while_calls_in_flight_cause_it() {
    let (ledger, system) = new_ledger();
    let first = reserve(ledger, &daily(100), 80).unwrap();
    assert!(refusal(reserve(ledger, &daily(100), 70)).retryable);
    system.advance(LONGEST_CALL);
    assert!(!refusal(reserve(ledger, &daily(100), 70)).retryable);

    settle(ledger, &first, 30);
    assert!(!refusal(reserve(ledger, &daily(100), 71)).retryable);
    assert!(reserve(ledger, &daily(100), 70).is_ok());
}

#[test]
fn a_cap_that_is_set_later_counts_what_came_before() {
    for scope in [Scope::Tenant, Scope::Project, Scope::User] {
        let (ledger, _) = new_ledger();
        let free = caller("2027-01-31", "ann", &[]);
        settle(ledger, &reserve(ledger, &free, 500).unwrap(), 60);

        let capped = Caller {
            caps: vec![Cap {
                unit: Unit::Usd,
                ..cap(scope, Period::Month, 200)
            }],
            ..free
        };
        assert!(reserve(ledger, &capped, 30).is_ok());
        assert_eq!(refusal(reserve(ledger, &capped, 11)).used, 180);
    }
}

#[test]
fn a_spent_month_opens_again_and_a_call_that_spans_midnight_is_charged_to_one_period() {
    let (ledger, _) = new_ledger();
    let [january, february] = ["2027-01-31", "2027-02-01"]
        .map(|date| caller(date, "ann", &[cap(Scope::Tenant, Period::Month, 100)]));
    let late = reserve(ledger, &january, 100).unwrap();
    assert_eq!(
        refusal(reserve(ledger, &january, 1)).resets_at,
        january.today.month_ends_at
    );
    assert!(reserve(ledger, &february, 100).is_ok());

    settle(ledger, &late, 100);
    assert_eq!(
        [books(ledger, &january), books(ledger, &february)],
        [(100, 0), (0, 100)]
    );
}

#[test]
fn a_call_that_uses_more_than_its_bound_leaves_that_much_less() {
    let (ledger, _) = new_ledger();
    settle(ledger, &reserve(ledger, &daily(100), 10).unwrap(), 60);
    assert_eq!(
        [30, 11, 10].map(|tokens| reserve(ledger, &daily(100), tokens).is_ok()),
        [true, false, true]
    );
}

#[test]
fn a_call_that_was_released_and_then_ends_is_counted_once() {
    let (ledger, _) = new_ledger();
    let held = reserve(ledger, &daily(100), 80).unwrap();
    let release = |tenant| ledger.release(tenant, &held.id).now().unwrap();
    assert_eq!(["other", "acme", "acme"].map(release), [false, true, false]);

    settle(ledger, &held, 30);
    assert!(reserve(ledger, &daily(100), 70).is_ok());
    assert_eq!(refusal(reserve(ledger, &daily(100), 1)).used, 100);
}

#[test]
fn a_reservation_that_is_released_while_it_is_given_up_is_not_charged() {
    let (ledger, _) = new_ledger();
    let held = reserve(ledger, &daily(100), 80).unwrap();
    assert!(ledger.release("acme", &held.id).now().unwrap());
    settle(ledger, &reserve(ledger, &daily(100), 100).unwrap(), 100);

    let in_full = Usage {
        tokens: Tokens {
            input: 80,
            ..Tokens::NONE
        },
        ..Usage::NONE
    };
    assert_eq!(ledger.settle(&held, in_full, LOST).now(), Ok(false));
    assert_eq!(books(ledger, &daily(100)), (100, 0));
}

#[test]
fn an_overdue_reservation_is_charged_in_full_and_once() {
    let (ledger, system) = new_ledger();
    let held = reserve(ledger, &daily(100), 80).unwrap();
    let lost_after = |wait| {
        system.advance(wait);
        ledger.settle_overdue().now().unwrap().len()
    };
    let moment = Duration::from_millis(1);
    assert_eq!(
        [LONGEST_CALL + GRACE - moment, moment, moment].map(lost_after),
        [0, 1, 0]
    );

    settle(ledger, &held, 30);
    assert_eq!(books(ledger, &daily(100)), (80, 0));
    assert_eq!(
        [20, 1].map(|tokens| reserve(ledger, &daily(100), tokens).is_ok()),
        [true, false]
    );
}

#[test]
fn counters_that_were_lost_start_again_from_the_journal() {
    let (stores, system) = (embedded(), Simulated::new(0));
    let before = backends(stores, system).ledger();
    settle(before, &reserve(before, &daily(100), 80).unwrap(), 60);

    let after = backends(
        Embedded {
            counters: embedded().counters,
            ..stores
        },
        system,
    )
    .ledger();
    assert_eq!(
        [30, 30, 10].map(|tokens| reserve(after, &daily(100), tokens).is_ok()),
        [true, false, true]
    );
}

#[test]
fn an_alert_falls_due_again_with_its_id_until_it_is_confirmed() {
    let (ledger, system) = new_ledger();
    let raise = || {
        ledger
            .raise_alerts(&daily(100), Some(daily(100).caps[0]))
            .now()
            .unwrap()
    };
    let due_after = |wait_ms| {
        system.advance(Duration::from_millis(wait_ms));
        ledger.take_due_alerts(10).now().unwrap()
    };
    assert_eq!([raise(), raise()], [true, false]);

    let first = due_after(0);
    assert_eq!(first.len(), 1);
    assert_eq!(
        [14_999, 1, 59_999].map(due_after),
        [Vec::new(), first.clone(), Vec::new()]
    );
    ledger
        .confirm_alert(first[0].receipt.clone())
        .now()
        .unwrap();
    assert!(due_after(1_000_000).is_empty() && !raise());
}

proptest! {
    #![proptest_config(whorl_testing::seeded(64))]

    #[test]
    fn both_embedded_counters_admit_exactly_what_fits_and_can_take_turns(
        rounds in prop::collection::vec(round(), 1..10),
    ) {
        take_turns(rounds);
    }
}

/// Whether sums admit, and each call's end user and bound.
type Round = (bool, Vec<(usize, u64)>);

fn round() -> impl Strategy<Value = Round> {
    (
        any::<bool>(),
        prop::collection::vec((0..2usize, 1..220u64), 1..6),
    )
}

fn take_turns(rounds: Vec<Round>) {
    // The project's 700 picodollars are 350 tokens.
    let in_usd = Cap {
        unit: Unit::Usd,
        ..cap(Scope::Project, Period::Day, 700)
    };
    let caps = [
        cap(Scope::Tenant, Period::Month, 400),
        in_usd,
        cap(Scope::User, Period::Day, 200),
    ];
    let callers = ["ann", "bob"].map(|user| caller("2027-01-31", user, &caps));
    let (embedded, system, mut used) = (Some(embedded()), Simulated::new(0), [0, 0]);
    for (has_budgets_in_sqlite, calls) in rounds {
        let backends = Backends::new(
            Drivers {
                embedded,
                has_budgets_in_sqlite,
                ..Drivers::default()
            },
            system,
        )
        .unwrap();
        let mut in_flight = Vec::new();
        for (user, tokens) in calls {
            let fits = used[user] + tokens <= 200 && used[0] + used[1] + tokens <= 350;
            let held = reserve(backends.ledger(), &callers[user], tokens);
            assert_eq!(held.is_ok(), fits);
            used[user] += if fits { tokens } else { 0 };
            in_flight.extend(held.map(|held| (user, held)));
        }
        for (user, held) in in_flight {
            settle(backends.ledger(), &held, held.bound.tokens / 3);
            used[user] -= held.bound.tokens - held.bound.tokens / 3;
        }
    }
}
