//! Where a cap stands by the journal, and whether one more call fits under it.

use whorl_types::Error;
use whorl_types::common::{BudgetRefusal, Cap, Instant, Reservation, Today};

use crate::account::{Meter, Payer, Settled};
use crate::counters::Ask;

/// The reservations that were read from the journal.
pub enum Open {
    /// Only those that began before the tenant's caps last changed, and so may lack a counter.
    /// The counters stand for the rest, which is enough unless they refuse.
    BeforeChange(Vec<Reservation>),
    All(Vec<Reservation>),
}

/// Another call's reservation in the same account.
struct Hold {
    id: String,
    amount: u64,
    deadline: Instant,
    is_counted: bool,
}

/// One cap, as a new reservation finds it.
pub struct Position {
    pub cap: Cap,
    counter: String,
    needed: u64,
    settled: Settled,
    holds: Vec<Hold>,
    has_all_holds: bool,
}

impl Position {
    pub fn new(cap: Cap, new: &Reservation, settled: Settled, open: &Open) -> Self {
        let meter = Meter::of(&cap);
        let counter = Payer::of(&new.origin).counter(meter);
        let (others, has_all_holds) = match open {
            Open::BeforeChange(others) => (others, false),
            Open::All(others) => (others, true),
        };
        let holds = others
            .iter()
            .filter(|other| Payer::of(&other.origin).counter(meter) == counter)
            .map(|other| Hold {
                id: other.id.clone(),
                amount: other.bound.of(cap.unit),
                deadline: other.deadline,
                is_counted: other.counters & meter.bit() != 0,
            })
            .filter(|hold| has_all_holds || !hold.is_counted)
            .collect();
        Self {
            cap,
            counter,
            needed: new.bound.of(cap.unit),
            settled,
            holds,
            has_all_holds,
        }
    }

    /// The refusal that the journal alone calls for, if there is one.
    pub fn refusal(&self, today: &Today, now: Instant) -> Option<BudgetRefusal> {
        let used = self.settled_plus(|_| true);
        if self.fits_beside(used) {
            return None;
        }
        // A call in flight may use less than it has reserved. An overdue one is charged in full.
        let retryable = self.fits_beside(self.settled_plus(|hold| hold.deadline <= now));
        Some(self.refusal_at(used, retryable, today))
    }

    /// The refusal of a counter that holds more than the journal: calls that are just beginning.
    pub fn counter_refusal(&self, counted: u64, today: &Today) -> Error {
        let used = self
            .outside_counter()
            .saturating_add(counted)
            .min(self.cap.limit);
        Error::BudgetExceeded(self.refusal_at(used, true, today))
    }

    pub fn ask(&self) -> Ask {
        let counted = self.holds.iter().filter(|hold| hold.is_counted);
        Ask {
            cap: self.cap,
            counter: self.counter.clone(),
            amount: self.needed,
            most: self.cap.limit.saturating_sub(self.outside_counter()),
            settled: self.settled.counted(self.cap.unit),
            held: self
                .has_all_holds
                .then(|| counted.map(|hold| (hold.id.clone(), hold.amount)).collect()),
        }
    }

    /// What was spent or reserved while there was no such cap.
    fn outside_counter(&self) -> u64 {
        let held = self.held(|hold| !hold.is_counted);
        self.settled
            .uncounted
            .of(self.cap.unit)
            .saturating_add(held)
    }

    fn settled_plus(&self, counts: impl Fn(&Hold) -> bool) -> u64 {
        self.settled
            .total
            .of(self.cap.unit)
            .saturating_add(self.held(counts))
    }

    fn held(&self, counts: impl Fn(&Hold) -> bool) -> u64 {
        self.holds
            .iter()
            .filter(|hold| counts(hold))
            .map(|hold| hold.amount)
            .fold(0, u64::saturating_add)
    }

    fn fits_beside(&self, used: u64) -> bool {
        used.saturating_add(self.needed) <= self.cap.limit
    }

    fn refusal_at(&self, used: u64, retryable: bool, today: &Today) -> BudgetRefusal {
        let resets_at = today.ends_at(self.cap.period);
        BudgetRefusal {
            cap: self.cap,
            resets_at,
            used,
            needed: self.needed,
            retryable,
            is_public: false,
        }
    }
}
