//! The deployments that may serve a call, in the order in which they are tried.
//!
//! A pool is ordered by weighted rendezvous hashing of the conversation. So each of its turns finds
//! the same deployment on any node with nothing stored, and one that fails or is taken out moves
//! only its own conversations.

use std::collections::VecDeque;

use sha2::{Digest, Sha256};
use whorl_protocol::batches::Batched;
use whorl_protocol::prepare::question;
use whorl_types::calls::Protocol;
use whorl_types::common::Caller;
use whorl_types::settings::Model;
use whorl_types::{Error, Result};

use crate::plan::{Plan, Request};
use crate::ports::Gateway;

/// The deployments that a call has not tried yet.
#[derive(Clone, Default)]
pub struct Candidates {
    queue: VecDeque<&'static Model>,
    /// Kept for as long as another may need it.
    request: Option<Request>,
}

impl Candidates {
    /// The model's deployments, and then those of each fallback that the caller may name. Without `may_substitute`, only
    /// the deployments of its main `upstream`.
    pub fn new(
        gateway: Gateway,
        caller: &Caller,
        model: &'static Model,
        request: Request,
        may_substitute: bool,
    ) -> Self {
        let mut queue = ordered(gateway, caller, model, &request);
        if !may_substitute {
            queue.retain(|it| it.upstream == model.upstream);
        } else if request.protocol != Protocol::CountTokens {
            let listed = model.fallbacks.iter();
            for fallback in listed.filter_map(|name| gateway.settings.model_for(caller, name).ok())
            {
                queue.extend(ordered(gateway, caller, fallback, &request));
            }
        }
        Self {
            queue: queue.into(),
            request: Some(request),
        }
    }

    /// The same deployments, for one batch of their request.
    pub fn for_batch(&self, json: serde_json::Value) -> Self {
        let request = self.request.as_ref().map(|whole| Request {
            protocol: whole.protocol,
            json,
            headers: whole.headers.clone(),
        });
        Self {
            queue: self.queue.clone(),
            request,
        }
    }

    /// Leaves only the deployments that serve the very same model as this one.
    pub fn keep_upstream_of(&mut self, model: &Model) {
        self.queue
            .retain(|it| (&it.name, &it.upstream) == (&model.name, &model.upstream));
    }

    /// The request in batches that each of the deployments takes, if it must be cut.
    pub fn in_batches(&self) -> Result<Option<Batched>> {
        let Some(Request { protocol, json, .. }) = &self.request else {
            return Ok(None);
        };
        Ok(Batched::of(
            *protocol,
            json,
            self.remaining().map(|it| &it.provider),
        )?)
    }

    pub fn remaining(&self) -> impl Iterator<Item = &'static Model> {
        self.queue.iter().copied()
    }

    /// The plan for the first deployment of the model that was named which can honour the request.
    /// If none can, the error is the first one's.
    pub fn first(&mut self, caller: &Caller) -> Result<Plan> {
        let none = || Error::Misconfigured("the model has no deployment".into());
        let model = self.queue.pop_front().ok_or_else(none)?;
        self.plan(model, caller)
            .or_else(|refusal| self.next_in_pool(model, caller).ok_or(refusal))
    }

    /// One that cannot honour the request is passed over.
    pub fn next(&mut self, caller: &Caller) -> Option<Plan> {
        self.next_where(caller, |_| true)
    }

    /// As [`Self::next`], among the other deployments of one model.
    pub fn next_in_pool(&mut self, model: &Model, caller: &Caller) -> Option<Plan> {
        self.next_where(caller, |it| it.name == model.name)
    }

    fn next_where(&mut self, caller: &Caller, is_wanted: impl Fn(&Model) -> bool) -> Option<Plan> {
        while let Some(model) = self.queue.pop_front_if(|it| is_wanted(it)) {
            if let Ok(plan) = self.plan(model, caller) {
                return Some(plan);
            }
        }
        None
    }

    /// Whether one of those that remain could take the request.
    pub fn can_honour(&self, model: &'static Model, caller: &Caller) -> bool {
        let request = self.request.clone();
        request.is_some_and(|request| Plan::new(request, model, caller).is_ok())
    }

    fn plan(&mut self, model: &'static Model, caller: &Caller) -> Result<Plan> {
        let request = if self.queue.is_empty() {
            self.request.take()
        } else {
            self.request.clone()
        };
        Plan::new(request.ok_or(Error::Abandoned)?, model, caller)
    }
}

fn ordered(
    gateway: Gateway,
    caller: &Caller,
    model: &'static Model,
    request: &Request,
) -> Vec<&'static Model> {
    let mut pool: Vec<_> = gateway.settings.deployments(model).collect();
    if pool.len() == 1 {
        return pool;
    }

    let opening = question::opening(request.protocol, &request.json);
    let mut conversation = Sha256::new_with_prefix(format!("{:?}", (&caller.tenant, &caller.user)));
    opening.iter().for_each(|text| conversation.update(text));
    if opening.is_empty() {
        conversation.update(gateway.system.random_bytes(8));
    }
    sort(&mut pool, &conversation);
    pool
}

/// Each deployment draws a time from an exponential distribution whose rate is its weight. The
/// chance of being first is then its share of the weights.
fn sort(pool: &mut [&Model], conversation: &Sha256) {
    let time = |model: &Model| {
        let place = format!("\n{}\n{}", model.provider.name, model.upstream);
        let [a, b, c, d, ..]: [u8; 32] = conversation.clone().chain_update(place).finalize().into();
        let uniform = (f64::from(u32::from_le_bytes([a, b, c, d])) + 0.5) / 2f64.powi(32);
        -uniform.ln() / f64::from(model.weight)
    };
    pool.sort_by(|a, b| time(a).total_cmp(&time(b)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversations_are_shared_by_weight_and_stay_when_another_deployment_leaves() {
        let config =
            "providers = { a.kind = 'vllm', b.kind = 'vllm', c.kind = 'vllm', spare.kind = 'vllm' }
            models.m.deployments = [
              { provider = 'spare', weight = 0 }, { provider = 'a', weight = 6 },
              { provider = 'b', weight = 3 }, { provider = 'c' },
            ]";
        let settings = whorl_config::load(config, &Default::default()).unwrap();
        let order = |number: u32, without: &str| {
            let mut pool = Vec::from_iter(
                settings
                    .models
                    .iter()
                    .filter(|it| it.provider.name != without),
            );
            sort(&mut pool, &Sha256::new_with_prefix(number.to_string()));
            Vec::from_iter(pool.iter().map(|it| it.provider.name.as_str()))
        };

        let orders = Vec::from_iter((0..10_000).map(|number| order(number, "")));
        for (name, expected) in [("a", 6000), ("b", 3000), ("c", 1000)] {
            let count = orders.iter().filter(|it| it[0] == name).count();
            // Four standard deviations of the widest of these binomials.
            assert!(
                count.abs_diff(expected) < 200,
                "{name} is first {count} times"
            );
        }
        for (number, mut all) in (0..).zip(orders) {
            assert_eq!(all.last(), Some(&"spare"));
            all.retain(|name| *name != "b");
            assert_eq!(order(number, "b"), all);
        }
    }
}
