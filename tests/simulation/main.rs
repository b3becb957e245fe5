//! The ledger under races and crashes, on every backend.
//!
//! Several processes spend one tenant's small budget, in an order that a seed decides. Each history
//! is run again for each of its steps: once killing the process that takes the step, and once
//! killing all. Then the books are checked against what the provider has really been asked for.

mod drivers;
mod scheduler;

use std::sync::Mutex;
use std::time::Duration;

use drivers::Connections;
use scheduler::{Crash, Process};
use whorl_e2e::{Stores, on_backends};
use whorl_keyspace::{Condition, Record, tenant_path};
use whorl_storage::Backends;
use whorl_storage::testing::{caller, cap};
use whorl_testing::Simulated;
use whorl_types::Error;
use whorl_types::billing::{Estimate, Selection};
use whorl_types::common::{
    Amount, Caller, Cap, Origin, Period, Reservation, Scope, Tokens, Unit, Usage,
};

const SEEDS: u64 = 4;
const CLIENTS: u64 = 3;
const CALLS_EACH: usize = 2;
const USERS: [&str; 2] = ["ann", "bob"];

/// In picodollars.
const TOKEN_PRICE: u64 = 2;
const TENANT_TOKENS: u64 = 140;
const PROJECT_TOKENS: u64 = 120;
const USER_TOKENS: u64 = 80;

/// Past every deadline.
const LATER: Duration = Duration::from_secs(60);

on_backends!([Embedded, Sqlite, Redis, Postgres, Both]: no_crash_passes_a_cap_or_forgives_a_call);

async fn no_crash_passes_a_cap_or_forgives_a_call(stores: Stores) {
    let simulate = || {
        let mut world = World {
            connections: Connections::open(&stores),
            runs: 0,
            last_row: 0,
            seen: Seen::default(),
        };
        for seed in 0..SEEDS {
            for step in 0..world.run(seed, Crash::Never) {
                world.run(seed, Crash::One(step));
                world.run(seed, Crash::All(step));
            }
        }
        let Seen {
            served,
            refused,
            lost,
        } = world.seen;
        assert!(
            served > 0 && refused > 0 && lost > 0,
            "the histories are too tame: {served} {refused} {lost}"
        );
    };
    // The drivers block, which a test's own thread may not.
    std::thread::scope(|scope| scope.spawn(simulate).join()).unwrap();
}

struct World {
    connections: &'static Connections,
    runs: u64,
    last_row: u64,
    seen: Seen,
}

/// How many calls have ended in each way, over all runs.
#[derive(Default)]
struct Seen {
    served: usize,
    refused: usize,
    lost: usize,
}

/// What the provider knows of a call.
struct Served {
    origin: Origin,
    tokens: u64,
}

/// One history, with a tenant of its own.
struct Run {
    connections: &'static Connections,
    number: u64,
    served: Mutex<Vec<Served>>,
    refused: Mutex<usize>,
}

/// One process's view of the stores.
struct Node {
    system: &'static Simulated,
    backends: Backends,
}

impl World {
    /// Returns how many steps were taken.
    fn run(&mut self, seed: u64, crash: Crash) -> usize {
        self.runs += 1;
        let (connections, number) = (self.connections, self.runs);
        let run = &Run {
            connections,
            number,
            served: Mutex::default(),
            refused: Mutex::default(),
        };
        let auditor = run.node(CLIENTS + 1);
        let tenant = Record {
            path: tenant_path(&run.tenant()),
            ..Record::default()
        };
        auditor
            .system
            .run(auditor.backends.records().put(tenant, Condition::Always, 0))
            .unwrap();

        let mut processes: Vec<_> = (0..CLIENTS)
            .map(|id| Box::new(move || run.client(id, seed)) as Process)
            .collect();
        if seed % 2 == 1 {
            processes.push(Box::new(|| run.hasty_sweeper()));
        }
        let steps = scheduler::run(processes, seed, crash);

        let history = format!("seed {seed}, {crash:?}");
        self.check_rows(run, &auditor, &history);
        run.check_caps(&auditor, crash, &history);
        steps
    }

    /// Every call that reached the provider has one row, of no less than it used.
    fn check_rows(&mut self, run: &Run, auditor: &Node, history: &str) {
        let ledger = auditor.backends.ledger();
        auditor.system.advance(LATER);
        self.seen.lost += auditor.system.run(ledger.settle_overdue()).unwrap().len();

        let all = Selection {
            tenant: Some(run.tenant()),
            first_day: "0".into(),
            last_day: "9".into(),
        };
        let rows = auditor
            .system
            .run(ledger.journal.events(&all, self.last_row, 1000))
            .unwrap();
        self.last_row = rows.last().map_or(self.last_row, |row| row.id);
        for Served { origin, tokens } in run.served.lock().unwrap().iter() {
            let its = rows.iter().filter(|row| row.origin == *origin);
            let charged: Vec<_> = its.map(|row| row.usage.tokens.total()).collect();
            assert!(
                matches!(charged[..], [one] if one >= *tokens),
                "{history}: {tokens} charged as {charged:?}"
            );
            self.seen.served += 1;
        }
        self.seen.refused += *run.refused.lock().unwrap();
    }
}

impl Run {
    fn tenant(&self) -> String {
        format!("tenant-{}", self.number)
    }

    fn node(&self, id: u64) -> Node {
        // Ids are drawn from it, and must differ between runs.
        let system = Simulated::new(self.number * 100 + id);
        Node {
            system,
            backends: Backends::new(self.connections.drivers(), system).unwrap(),
        }
    }

    fn caller(&self, user: &str, trace_id: String) -> Caller {
        let in_usd = Cap {
            unit: Unit::Usd,
            ..cap(Scope::Project, Period::Day, PROJECT_TOKENS * TOKEN_PRICE)
        };
        let caps = [
            cap(Scope::Tenant, Period::Month, TENANT_TOKENS),
            in_usd,
            cap(Scope::User, Period::Day, USER_TOKENS),
        ];
        Caller {
            tenant: self.tenant(),
            trace_id,
            ..caller("2026-01-15", user, &caps)
        }
    }

    fn client(&self, id: u64, seed: u64) {
        let (node, mut random) = (self.node(id), fastrand::Rng::with_seed(seed * 100 + id));
        for call in 0..CALLS_EACH {
            let caller = self.caller(USERS[random.usize(..USERS.len())], format!("{id}/{call}"));
            let bound = random.u64(25..60);
            let tokens = random.u64(..=bound);
            let Some(reservation) = node.reserve(&caller, bound) else {
                *self.refused.lock().unwrap() += 1;
                continue;
            };

            scheduler::step();
            self.served.lock().unwrap().push(Served {
                origin: reservation.origin.clone(),
                tokens,
            });
            node.settle(&reservation, tokens);
        }
    }

    /// Its clock is ahead, so it gives up calls that are still alive.
    fn hasty_sweeper(&self) {
        let node = self.node(CLIENTS);
        node.system.advance(LATER);
        for _ in 0..12 {
            node.system
                .run(node.backends.ledger().settle_overdue())
                .unwrap();
        }
    }

    /// No cap is passed, nor can it be by further calls. Without a crash, all that is left can be
    /// spent.
    fn check_caps(&self, auditor: &Node, crash: Crash, history: &str) {
        let room_of = |caller: &Caller| {
            let room = |cap: &Cap| {
                let spending = auditor
                    .system
                    .run(auditor.backends.ledger().spent(caller, cap.scope))
                    .unwrap();
                assert_eq!(spending.day, spending.month, "{history}");
                let used = spending
                    .day
                    .settled
                    .plus(spending.day.unsettled)
                    .of(cap.unit);
                let room = cap
                    .limit
                    .checked_sub(used)
                    .unwrap_or_else(|| panic!("{history}: {used} under {cap:?}"));
                if cap.unit == Unit::Usd {
                    room / TOKEN_PRICE
                } else {
                    room
                }
            };
            caller.caps.iter().map(room).min().unwrap()
        };
        let [ann, bob] = USERS.map(|user| self.caller(user, "audit".into()));
        room_of(&bob);

        // Two calls at once, so that only the counters can tell that the second does not fit.
        let room = room_of(&ann);
        if room > 0 {
            let [all, more] = [room, 1].map(|tokens| auditor.reserve(&ann, tokens));
            assert!(
                all.is_none() || more.is_none(),
                "{history}: a counter is too low"
            );
            assert!(
                all.is_some() || crash != Crash::Never,
                "{history}: a counter is too high"
            );
            all.iter()
                .chain(&more)
                .for_each(|reservation| auditor.settle(reservation, 0));
        }
    }
}

impl Node {
    fn reserve(&self, caller: &Caller, tokens: u64) -> Option<Reservation> {
        let bound = Amount {
            tokens,
            cost: tokens * TOKEN_PRICE,
        };
        let estimate = Estimate {
            expected_tokens: 0,
            open_tokens: 0,
            model: "m".into(),
            provider: "p".into(),
            bound,
            longest_ms: 1000,
        };
        match self
            .system
            .run(self.backends.ledger().reserve(caller, &estimate))
        {
            Ok(reservation) => Some(reservation),
            Err(Error::BudgetExceeded(_)) => None,
            Err(error) => panic!("{error}"),
        }
    }

    fn settle(&self, reservation: &Reservation, output: u64) {
        let (tokens, cost) = (
            Tokens {
                output,
                ..Tokens::NONE
            },
            Some(output * TOKEN_PRICE),
        );
        self.system
            .run(self.backends.ledger().settle(
                reservation,
                Usage {
                    tokens,
                    cost,
                    estimated: false,
                },
                "ok",
            ))
            .unwrap();
    }
}
