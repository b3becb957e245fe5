//! Increments of one counter, made as one.

use std::collections::BTreeMap;

use whorl_ports::System;
use whorl_types::Result;

use super::queue::Queue;

/// The increments that an instance's requests have asked for.
#[derive(Default)]
pub struct CoalescedIncrements(Queue<(String, i64), i64>);

impl CoalescedIncrements {
    /// Adds to a counter through `increment`, and returns the sum that it would have had alone.
    pub async fn add(
        &self,
        key: &str,
        delta: i64,
        system: &dyn System,
        increment: impl Fn(&str, i64) -> Result<i64>,
    ) -> Result<i64> {
        self.0
            .submit((key.to_owned(), delta), system, |jobs| {
                add_all(jobs, increment)
            })
            .await
    }
}

fn add_all(
    jobs: &[(String, i64)],
    increment: impl Fn(&str, i64) -> Result<i64>,
) -> Vec<Result<i64>> {
    let mut totals = BTreeMap::<&str, i64>::new();
    for (key, delta) in jobs {
        let total = totals.entry(key).or_default();
        match total.checked_add(*delta) {
            Some(sum) => *total = sum,
            None => return Vec::from_iter(jobs.iter().map(|(key, by)| increment(key, *by))),
        }
    }

    // Each counter as it stood before the group, from which the jobs are then replayed.
    let mut counters = BTreeMap::new();
    let mut replay = |key, delta| {
        let counter = counters.entry(key).or_insert_with(|| {
            let total = totals.get(key).copied().unwrap_or_default();
            increment(key, total).map(|sum| sum.wrapping_sub(total))
        });
        *counter = counter.clone().map(|sum| sum.wrapping_add(delta));
        counter.clone()
    };
    Vec::from_iter(jobs.iter().map(|(key, delta)| replay(key.as_str(), *delta)))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use futures::FutureExt;
    use futures::future::join_all;
    use proptest::prelude::*;
    use whorl_testing::Simulated;
    use whorl_types::Error;

    use super::*;

    /// Counters that start at 100, and count how often they are called. `broken` always fails.
    #[derive(Default)]
    struct Store(RefCell<(BTreeMap<String, i64>, usize)>);

    impl Store {
        fn increment(&self, key: &str, delta: i64) -> Result<i64> {
            let (counters, calls) = &mut *self.0.borrow_mut();
            *calls += 1;
            if key == "broken" {
                return Err(Error::Storage("the disk is full".into()));
            }
            let counter = counters.entry(key.into()).or_insert(100);
            *counter = counter.wrapping_add(delta);
            Ok(*counter)
        }

        fn add_together(&self, jobs: &[(&str, i64)]) -> Vec<Result<i64>> {
            let (system, increments) = (Simulated::new(0), CoalescedIncrements::default());
            system.run(join_all(jobs.iter().map(|(key, delta)| {
                increments.add(key, *delta, system, |key, by| self.increment(key, by))
            })))
        }
    }

    #[test]
    fn racers_share_one_increment_of_each_counter_and_see_their_own_sums() {
        let store = Store::default();
        let sums = store.add_together(&[("a", 5), ("b", 1), ("a", -2), ("a", 10)]);
        assert_eq!(sums, [Ok(105), Ok(101), Ok(103), Ok(113)]);
        assert_eq!(store.0.borrow().1, 2);
    }

    #[test]
    fn an_increment_that_was_given_up_is_not_made() {
        let (system, store) = (Simulated::new(0), Store::default());
        let increments = CoalescedIncrements::default();
        let add = |delta| increments.add("a", delta, system, |key, by| store.increment(key, by));
        assert_eq!(add(7).now_or_never(), None);
        assert_eq!(system.run(add(1)), Ok(101));
    }

    proptest! {
        #![proptest_config(whorl_testing::seeded(256))]

        #[test]
        fn a_group_gives_what_its_increments_give_one_by_one(
            jobs in prop::collection::vec(
                (prop::sample::select(vec!["a", "b", "broken"]), -50..50i64, any::<i64>(), 0..9),
                0..20,
            )
        ) {
            let jobs = Vec::from_iter(jobs.into_iter().map(|(key, small, huge, die)| {
                (key, if die == 0 { huge } else { small })
            }));
            let (together, alone) = (Store::default(), Store::default());
            let expected = Vec::from_iter(jobs.iter().map(|(key, by)| alone.increment(key, *by)));
            prop_assert_eq!(together.add_together(&jobs), expected);
            prop_assert_eq!(&together.0.borrow().0, &alone.0.borrow().0);
        }
    }
}
