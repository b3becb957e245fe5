//! The three ends of a reservation: settled, lost and released.

use std::time::Duration;

use whorl_types::Result;
use whorl_types::common::{Amount, Reservation, Tokens, Usage};

use crate::journal::{Settlement, Unsettled};
use crate::ledger::{GRACE_MS, Ledger};

/// The outcome of a call whose process has died.
pub const LOST: &str = "lost";

/// Before each further try to write a usage row, which is the bill.
const WAITS: [Duration; 6] = [
    Duration::ZERO,
    Duration::from_millis(200),
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(4),
    Duration::from_secs(8),
];

impl Ledger<'_> {
    /// Replaces a reservation by a usage row. False if it is
    /// [superseded](Settlement::Superseded).
    pub async fn settle(
        &self,
        reservation: &Reservation,
        usage: Usage,
        outcome: &str,
    ) -> Result<bool> {
        let used = usage.amount();
        // The row is written even if the counters are out of reach.
        let raised = self.counters.before_row(reservation, used).await;
        let was_held = match self.write_row(reservation, usage, outcome).await? {
            Settlement::Held => true,
            Settlement::Released => false,
            Settlement::Superseded => return Ok(false),
        };
        let lowered = self
            .counters
            .after_row(reservation, used, was_held, self.journal)
            .await;
        raised.and(lowered).map(|()| true)
    }

    async fn write_row(
        &self,
        reservation: &Reservation,
        usage: Usage,
        outcome: &str,
    ) -> Result<Settlement> {
        for wait in WAITS {
            if let Ok(settlement) = self.journal.settle(reservation, usage, outcome).await {
                return Ok(settlement);
            }
            self.system.sleep(wait).await;
        }
        self.journal.settle(reservation, usage, outcome).await
    }

    /// Charges each reservation that has outlived its deadline in full, and returns those with
    /// their usage.
    pub async fn settle_overdue(&self) -> Result<Vec<(Reservation, Usage)>> {
        let overdue = Unsettled {
            due_by: self.system.now() - GRACE_MS,
            ..Unsettled::ALL
        };
        let mut lost = Vec::new();
        for reservation in self.journal.unsettled(&overdue).await? {
            let Amount { tokens, cost } = reservation.bound;
            let usage = Usage {
                tokens: Tokens {
                    input: tokens,
                    ..Tokens::NONE
                },
                cost: Some(cost),
                estimated: true,
            };
            if self.settle(&reservation, usage, LOST).await? {
                lost.push((reservation, usage));
            }
        }
        Ok(lost)
    }

    /// Gives a reservation back to its caps, with no charge. False if the tenant has no such one.
    pub async fn release(&self, tenant: &str, id: &str) -> Result<bool> {
        // It comes from a request, and may hold anything.
        let id = &id.escape_default().to_string();
        let Some(reservation) = self.journal.release(tenant, id).await? else {
            return Ok(false);
        };
        self.counters.give_back(&reservation).await?;
        Ok(true)
    }
}
