//! The circuit breaker, on a real database.

#![cfg(test)]

use whorl_routing::breaker::{ask, report};
use whorl_storage::Database;
use whorl_storage::testing::{Now, database};
use whorl_types::routing::{Circuit, Sign};
use whorl_types::settings::Breaker;

const BREAKER: Breaker = Breaker {
    failures: 2,
    cooldown_ms: 1000,
};

#[test]
fn a_circuit_opens_lets_one_probe_through_and_closes_on_its_success() {
    let sql = Database::Sqlite(&database());
    let (ask, report) = (
        |now| ask(&sql, "p", "acme", BREAKER, now).now().unwrap(),
        |sign, now| report(&sql, "p", None, sign, BREAKER, now).now().unwrap(),
    );
    report(Sign::Failure, 0);
    assert_eq!(ask(1), Circuit::Doubtful);
    report(Sign::Failure, 10);
    assert_eq!(
        [ask(1009), ask(1010), ask(1011)],
        [Circuit::Open(1010), Circuit::Doubtful, Circuit::Open(2010)]
    );
    report(Sign::Success, 1020);
    assert_eq!(ask(1021), Circuit::Healthy);
}

#[test]
fn what_a_tenant_may_have_caused_holds_for_it_alone_until_several_tenants_fail() {
    let sql = Database::Sqlite(&database());
    let (ask, report) = (
        |tenant| ask(&sql, "p", tenant, BREAKER, 1).now().unwrap(),
        |tenant, sign| {
            report(&sql, "p", Some(tenant), sign, BREAKER, 0)
                .now()
                .unwrap()
        },
    );
    ["a", "a", "a", "b"]
        .into_iter()
        .for_each(|tenant| report(tenant, Sign::Failure));
    report("b", Sign::RestUntil(500));
    assert_eq!(
        ["a", "b", "c"].map(ask),
        [
            Circuit::Open(1000),
            Circuit::Resting(500),
            Circuit::Doubtful
        ]
    );
    report("c", Sign::Failure);
    assert_eq!(ask("d"), Circuit::Open(1000));
}

#[test]
fn a_rest_lasts_as_long_as_the_provider_asked() {
    let sql = Database::Sqlite(&database());
    report(&sql, "p", None, Sign::RestUntil(5000), BREAKER, 0)
        .now()
        .unwrap();
    report(&sql, "p", None, Sign::Success, BREAKER, 1)
        .now()
        .unwrap();
    assert_eq!(
        [4999, 5000].map(|now| ask(&sql, "p", "acme", BREAKER, now).now().unwrap()),
        [Circuit::Resting(5000), Circuit::Doubtful]
    );
}
