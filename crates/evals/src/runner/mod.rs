//! Runs suites through the same pipeline as live traffic, past the caches and with no fallback.
//!
//! A run is stored, and goes on in slices that fit a host's time limit.

mod grade;
mod plan;
pub mod ports;
mod store;
mod subject;
#[cfg(test)]
mod tests;

use std::time::Duration;

use futures::future::join_all;
use whorl_definitions::trial::{Setup, Trial};
use whorl_ports::Stopwatch;
use whorl_ports::leases::HeldLease;
use whorl_types::common::{CachePolicy, Caller, Instant, Report as Cost};
use whorl_types::{Error, Result, rfc3339};

use self::plan::Plan;
use self::ports::Ports;
use self::subject::Subject;
use crate::gate::Gate;
use crate::order::Order;
use crate::report::{self, Report, Summary};

/// No case starts later than this in a request, which leaves it most of a host's 30 s.
const SLICE: Duration = Duration::from_secs(3);

/// The runs of suites.
pub struct Runner(Ports);

impl Runner {
    /// The runs that these ports reach.
    pub fn new(ports: Ports) -> Self {
        Self(ports)
    }

    /// Checks a suite, pins its prompt, and stores a run of which no case is done.
    pub async fn begin(&self, caller: &Caller, order: Order) -> Result<Report> {
        let ports = &self.0;
        let revision = order.revision.clone();
        let plan = Plan::new(ports, caller, order).await?;

        let now = ports.system.now();
        let report = Report {
            id: format!("{now:012x}{}", hex::encode(ports.system.random_bytes(4))),
            suite: plan.suite.name.clone(),
            revision,
            created_at: rfc3339(now),
            model: plan.model.clone(),
            prompt: plan.prompt_tag(),
            repeat: plan.repeat,
            promotes: plan.promotes,
            done: 0,
            total: plan.repeat * plan.suite.cases.len() as u32,
            stopped: None,
            warnings: plan.warnings(ports.settings),
            summary: None,
            gate: None,
            cases: Vec::new(),
        };
        store::save_plan(ports, caller, &report.id, &plan).await?;
        store::save_report(ports, caller, &report).await?;
        Ok(report)
    }

    /// Runs cases for a few seconds, and adds what they cost to `spent`. After an error, those that
    /// were done stay done.
    pub async fn advance(&self, caller: Caller, id: &str, spent: &mut Cost) -> Result<Report> {
        let lease = self.take_lease(&caller.tenant, id).await?;
        let advance = async {
            let result = self.run_slice(caller.clone(), id, spent).await;
            if let Err(error) = &result {
                // The caller is told the cause either way.
                _ = self.note_stop(&caller, id, error).await;
            }
            result
        };
        lease.around(advance).await
    }

    /// A run's report, with each case that is done.
    pub async fn show(&self, tenant: &str, id: &str) -> Result<Report> {
        let report = store::report(&self.0, tenant, id).await?;
        let case_ids = store::case_ids(&self.0, tenant, id).await?;
        Ok(Report {
            cases: store::cases(&self.0, tenant, id, case_ids).await?,
            ..report
        })
    }

    /// What begins another run like this one.
    pub async fn order_of(&self, tenant: &str, id: &str) -> Result<Order> {
        let report = store::report(&self.0, tenant, id).await?;
        let plan = store::plan(&self.0, tenant, id).await?;
        let plan =
            plan.ok_or_else(|| Error::NotFound("this run's suite is no longer kept".into()))?;
        Ok(Order {
            suite: plan.suite,
            repeat: Some(plan.repeat),
            baseline: plan.baseline,
            revision: report.revision,
            promotes: Some(plan.promotes),
        })
    }

    /// Deletes a run with its cases. What it has proved for a label stays.
    pub async fn remove(&self, tenant: &str, id: &str) -> Result<()> {
        let remove = async {
            store::report(&self.0, tenant, id).await?;
            self.0.runs.remove(tenant, id).await
        };
        self.take_lease(tenant, id).await?.around(remove).await
    }

    /// Up to `limit` reports with ids below `before`, the newest first, without their cases.
    pub async fn history(
        &self,
        tenant: &str,
        suite: Option<&str>,
        mut before: Option<String>,
        limit: usize,
    ) -> Result<Vec<Report>> {
        let mut found = Vec::new();
        while found.len() < limit {
            let page = store::reports_before(&self.0, tenant, before).await?;
            let Some(oldest) = page.last() else { break };
            before = Some(oldest.id.clone());
            found.extend(
                page.into_iter()
                    .filter(|run| suite.is_none_or(|name| name == run.suite)),
            );
        }
        found.truncate(limit);
        Ok(found)
    }

    async fn take_lease(&self, tenant: &str, id: &str) -> Result<HeldLease> {
        HeldLease::take(self.0.system, self.0.leases, tenant, id).await
    }

    async fn note_stop(&self, caller: &Caller, id: &str, cause: &Error) -> Result<()> {
        let report = Report {
            stopped: Some(format!("{:.500}", cause.to_string())),
            ..store::report(&self.0, &caller.tenant, id).await?
        };
        store::save_report(&self.0, caller, &report).await
    }

    async fn run_slice(&self, caller: Caller, id: &str, spent: &mut Cost) -> Result<Report> {
        let ports = &self.0;
        let mut report = store::report(ports, &caller.tenant, id).await?;
        if report.gate.is_some() {
            return Ok(report);
        }
        report.stopped = None;
        let plan = store::plan(ports, &caller.tenant, id).await?;
        let plan =
            plan.ok_or_else(|| Error::Conflict("this run is too old to go on with".into()))?;
        let setup = plan.unchanged_setup(ports.settings)?;

        let clock = Stopwatch::start(ports.system);
        let caller = Caller {
            cache: CachePolicy::OFF,
            is_trial: true,
            prompt: plan.prompt_tag(),
            ..caller
        };
        loop {
            let caller = ports.authority.renew(caller.clone()).await?;
            self.run_batch(&caller, &plan, &mut report, spent).await?;
            if report.done == report.total {
                return self.conclude(&caller, &plan, setup, report).await;
            }
            if clock.elapsed() >= SLICE {
                return Ok(report);
            }
        }
    }

    /// Makes as many attempts at once as the suite allows, and stores them in order up to the first
    /// that could not be made.
    async fn run_batch(
        &self,
        caller: &Caller,
        plan: &Plan,
        report: &mut Report,
        spent: &mut Cost,
    ) -> Result<()> {
        let ports = &self.0;
        let numbered = (0..report.total).zip(plan.suite.cases.iter().cycle());
        let batch = numbered
            .skip(report.done as usize)
            .take(plan.suite.concurrency.unwrap_or(1) as usize);
        let attempts = batch.map(|(number, case)| {
            let run_id = format!("eval-{}-{number}", report.id);
            grade::attempt(Subject {
                ports,
                caller,
                plan,
                case,
                run_id,
            })
        });

        // All are paid for, whichever of them can be stored.
        let mut results = Vec::new();
        for (result, cost) in join_all(attempts).await {
            results.push((result, cost.sources.clone()));
            spent.add(cost);
        }
        for warning in &spent.warnings {
            if !report.warnings.contains(warning) {
                report.warnings.push(warning.clone());
            }
        }

        for (attempt, sources) in results {
            store::save_attempt(ports, caller, &report.id, report.done, attempt?, sources).await?;
            report.done += 1;
            store::save_report(ports, caller, report).await?;
        }
        Ok(())
    }

    async fn conclude(
        &self,
        caller: &Caller,
        plan: &Plan,
        setup: Setup,
        report: Report,
    ) -> Result<Report> {
        let case_ids = plan
            .suite
            .cases
            .iter()
            .map(|case| case.id.clone())
            .collect();
        let cases = store::cases(&self.0, &caller.tenant, &report.id, case_ids).await?;
        if cases
            .iter()
            .any(|case| case.attempts.len() != plan.repeat as usize)
        {
            return Err(Error::Conflict(
                "some of this run's results are no longer stored".into(),
            ));
        }

        let summary = Summary::of(&cases, plan.repeat);
        let results = report::results(&cases);
        let gate = Gate::judge(
            &report.suite,
            plan.suite.min_pass_rate,
            &results,
            summary.ungraded,
            plan.baseline.as_ref(),
        );

        if let Some((prompt, version)) = plan.prompt().filter(|_| plan.promotes) {
            let trial = Trial {
                prompt: prompt.to_owned(),
                version,
                suite: report.suite.clone(),
                run: report.id.clone(),
                began_at: began_at(&report.id),
                has_passed: gate.passed,
                setup,
            };
            // It counts as the admin token's only if that has both begun and ended it.
            let key_id = plan.key_id.clone().or(caller.key_id.clone());
            self.0
                .agents
                .note_trial(
                    Caller {
                        key_id,
                        ..caller.clone()
                    },
                    trial,
                )
                .await?;
        }

        let report = Report {
            summary: Some(summary),
            gate: Some(gate),
            ..report
        };
        store::save_report(&self.0, caller, &report).await?;
        Ok(report)
    }
}

/// A run's id starts with that time, in hex.
fn began_at(id: &str) -> Instant {
    id.get(..12)
        .and_then(|time| Instant::from_str_radix(time, 16).ok())
        .unwrap_or_default()
}
