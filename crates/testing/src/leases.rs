//! Leases that are held in memory.

use std::cell::RefCell;

use async_trait::async_trait;
use whorl_ports::System;
use whorl_ports::leases::Leases;
use whorl_types::Error;
use whorl_types::leases::{Lease, LeaseChange};

/// [`Leases`] that lapse by a test's clock.
pub struct MemoryLeases {
    system: &'static dyn System,
    held: RefCell<Vec<Lease>>,
}

impl MemoryLeases {
    /// Leaked, since libraries hold their ports for as long as an instance lives.
    pub fn new(system: &'static dyn System) -> &'static Self {
        Box::leak(Box::new(Self {
            system,
            held: RefCell::default(),
        }))
    }
}

#[async_trait(?Send)]
impl Leases for MemoryLeases {
    async fn change(&self, lease: Lease, change: LeaseChange) -> Result<bool, Error> {
        let mut held = self.held.borrow_mut();
        held.retain(|other| other.expires_at > self.system.now());
        let is_same_run = |other: &Lease| other.tenant == lease.tenant && other.run == lease.run;

        let holder = held
            .iter()
            .find(|other| is_same_run(other))
            .map(|other| &other.holder);
        let is_allowed = match change {
            LeaseChange::Take => holder.is_none(),
            LeaseChange::Renew | LeaseChange::Release => holder == Some(&lease.holder),
        };
        if is_allowed {
            held.retain(|other| !is_same_run(other));
            held.extend((change != LeaseChange::Release).then_some(lease));
        }
        Ok(is_allowed)
    }
}
