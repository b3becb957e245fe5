//! Reserving a call. The steps are the same on every store.

use whorl_types::billing::Estimate;
use whorl_types::common::{Caller, Origin, Reservation};
use whorl_types::{DAY_MS, Error, Result, ids};

use crate::account::{Meter, Payer};
use crate::counters::Take;
use crate::journal::Unsettled;
use crate::ledger::{GRACE_MS, Ledger};
use crate::position::{Open, Position};
use crate::pseudonyms;

/// How often the counters are tried while the journal shows room. They can be full for a moment
/// with racers that are refused in their turn.
const TRIES: usize = 4;

impl Ledger<'_> {
    /// Holds a call's upper bound under every cap of its caller, or fails with `budget-exceeded`.
    pub async fn reserve(&self, caller: &Caller, estimate: &Estimate) -> Result<Reservation> {
        let Some(user) = &caller.user else {
            return self.admit(caller, self.draft(caller, estimate, None)).await;
        };
        loop {
            if let Some(known) = pseudonyms::find(self.records, caller).await? {
                return self
                    .admit(caller, self.draft(caller, estimate, Some(known)))
                    .await;
            }

            // A new end user is recorded only once their call is admitted, so that a refused one
            // leaves nothing.
            let pseudonym = pseudonyms::mint(self.system);
            let held = self
                .admit(
                    caller,
                    self.draft(caller, estimate, Some(pseudonym.clone())),
                )
                .await?;
            let linked = pseudonyms::link(self.records, caller, user, &pseudonym).await;
            if linked == Ok(true) {
                return Ok(held);
            }
            self.release(&caller.tenant, &held.id).await?;
            linked?;
        }
    }

    /// A reservation that nothing holds yet.
    fn draft(
        &self,
        caller: &Caller,
        estimate: &Estimate,
        pseudonym: Option<String>,
    ) -> Reservation {
        let at = self.system.now();
        Reservation {
            id: ids::new(at, &self.system.random_bytes(8)),
            origin: Origin {
                tenant: caller.tenant.clone(),
                project: caller.project.clone(),
                key_id: caller.key_id.clone(),
                pseudonym,
                trace_id: caller.trace_id.clone(),
                model: estimate.model.clone(),
                provider: estimate.provider.clone(),
                prompt: caller.prompt.clone(),
                at,
                day: caller.today.date.clone(),
                route: Some(caller.route.clone()),
                is_eval: caller.is_trial,
            },
            bound: estimate.bound,
            deadline: at.saturating_add_unsigned(estimate.longest_ms),
            counters: 0,
            draws: Vec::new(),
        }
    }

    async fn admit(&self, caller: &Caller, mut reservation: Reservation) -> Result<Reservation> {
        if caller.active_caps().next().is_none() {
            return self.hold(reservation).await;
        }

        let mut open = Open::BeforeChange(self.reserved_before_change(caller).await?);
        let mut tries = 0;
        loop {
            // 1. What the journal rules out never touches a counter, where it could crowd out a
            //    call that fits. A refusal that is final is told before one that is not.
            let positions = self.positions(caller, &reservation, &open).await?;
            let refusals = positions
                .iter()
                .filter_map(|it| it.refusal(&caller.today, reservation.origin.at));
            if let Some(refusal) = refusals.min_by_key(|refusal| refusal.retryable) {
                return Err(Error::BudgetExceeded(refusal));
            }

            // 2. The counters decide between racers, and the winner is written to the journal.
            let asks: Vec<_> = positions.iter().map(Position::ask).collect();
            let (at, counted) = match self.counters.take(&reservation, &asks).await? {
                Take::Taken => {
                    reservation.counters = asks
                        .iter()
                        .fold(0, |bits, ask| bits | Meter::of(&ask.cap).bit());
                    return self.hold(reservation).await;
                }
                Take::Journaled => return Ok(reservation),
                Take::Refused { at, counted } => (at, counted),
            };

            // 3. The loser reads all that is open. That gives the cause of its refusal, or shows
            //    that there is room after all, and lets a counter that was lost start again.
            tries += 1;
            if tries == TRIES {
                let unasked =
                    || Error::Storage("a counter that was not asked has refused the call".into());
                return Err(positions
                    .get(at)
                    .ok_or_else(unasked)?
                    .counter_refusal(counted, &caller.today));
            }
            open = Open::All(
                self.journal
                    .unsettled(&Unsettled::of(&caller.tenant))
                    .await?,
            );
        }
    }

    async fn hold(&self, reservation: Reservation) -> Result<Reservation> {
        if let Err(error) = self.journal.hold(&reservation).await {
            self.counters.give_back(&reservation).await?;
            return Err(error);
        }
        Ok(reservation)
    }

    /// The sums are read after `open`, so a call that settles in between is counted twice and not
    /// missed.
    async fn positions(
        &self,
        caller: &Caller,
        new: &Reservation,
        open: &Open,
    ) -> Result<Vec<Position>> {
        // A free model works even where a cap in USD is spent.
        let caps: Vec<_> = caller
            .active_caps()
            .filter(|cap| new.bound.of(cap.unit) > 0)
            .collect();
        if caps.is_empty() {
            return Ok(Vec::new());
        }
        let payer = Payer::of(&new.origin);
        let accounts: Vec<_> = caps
            .iter()
            .map(|cap| payer.account_of(Meter::of(cap)))
            .collect();
        let sums = self.journal.settled(&accounts).await?;
        Ok(caps
            .into_iter()
            .zip(sums)
            .map(|(cap, settled)| Position::new(*cap, new, settled, open))
            .collect())
    }

    /// The open reservations that may have been made under the tenant's earlier settings.
    async fn reserved_before_change(&self, caller: &Caller) -> Result<Vec<Reservation>> {
        // No call lasts a day.
        let is_recent = |changed_at: &i64| caller.grant.since - changed_at < DAY_MS;
        let Some(changed_at) = caller.grant.settings_changed_at.filter(is_recent) else {
            return Ok(Vec::new());
        };
        // A call may have read the old settings just before they changed.
        let before = &ids::prefix(changed_at + GRACE_MS);
        self.journal
            .unsettled(&Unsettled {
                before,
                ..Unsettled::of(&caller.tenant)
            })
            .await
    }
}
