//! A run in the store: its report, its plan, and one record for each attempt.

use std::time::Duration;

use futures::future::join_all;
use whorl_evals::gate::Gate;
use whorl_evals::report::{self, Report, Summary};
use whorl_guest::Stopwatch;
use whorl_records::{self as records, Condition, Drawer, Entry, Kind, Lease, Range};
use whorl_types::common::{self, CachePolicy, Caller, Instant};
use whorl_types::{Error, rfc3339};

use crate::bindings::whorl::agents::trials::{self, Trial};
use crate::bindings::whorl::store::authority;
use crate::plan::{Order, Plan};
use crate::target::Subject;
use crate::{Result, attempts, grade};

/// No case starts later than this in a request, which leaves it most of a host's 30 s.
const SLICE: Duration = Duration::from_secs(3);
const PAGE: u32 = 500;

/// A report is small, and the plan that it belongs to has been counted.
async fn save(caller: &Caller, report: &Report) -> Result<()> {
    let entry = Entry::json(&report.id, report).past_limit_by(caller);
    records::put(Drawer::of(&caller.tenant, Kind::Evals), entry, Condition::Always).await.map(drop)
}

async fn take_lease(tenant: &str, id: &str) -> Result<Lease> {
    Lease::take(tenant, format!("eval/{id}")).await
}

/// A run's id starts with that time, in hex.
fn began_at(id: &str) -> Instant {
    id.get(..12).and_then(|time| Instant::from_str_radix(time, 16).ok()).unwrap_or_default()
}

async fn load(tenant: &str, id: &str) -> Result<(Report, Option<Plan>)> {
    let report = Drawer::of(tenant, Kind::Evals).read(id).await?;
    let report = report.ok_or_else(|| Error::NotFound("this tenant has no eval run with this id".into()))?;
    Ok((report, Drawer::of(tenant, Kind::EvalParts).read(id).await?))
}

pub async fn begin(caller: &Caller, order: Order) -> Result<Report> {
    let revision = order.revision.clone();
    let (plan, now) = (Plan::new(caller, order).await?, whorl_guest::now());
    let report = Report {
        id: format!("{now:012x}{}", hex::encode(whorl_guest::random_bytes(4))),
        suite: plan.suite.name.clone(),
        revision,
        created_at: rfc3339(now),
        model: plan.model.clone(),
        prompt: plan.prompt(),
        repeat: plan.repeat,
        done: 0,
        total: plan.repeat * plan.suite.cases.len(),
        warnings: plan.warnings().await?,
        summary: None,
        gate: None,
        cases: Vec::new(),
    };
    attempts::save_part(caller, Kind::EvalParts, &report.id, &plan).await?;
    save(caller, &report).await.map(|()| report)
}

pub async fn advance(caller: Caller, id: &str, spent: &mut common::Report) -> Result<Report> {
    take_lease(&caller.tenant, id).await?.around(advance_alone(caller, id, spent)).await
}

async fn advance_alone(caller: Caller, id: &str, spent: &mut common::Report) -> Result<Report> {
    let (mut report, plan) = load(&caller.tenant, id).await?;
    if report.gate.is_some() {
        return Ok(report);
    }
    let plan = plan.ok_or_else(|| Error::Conflict("this run is too old to go on with".into()))?;
    if trials::setup(plan.model.clone()).await? != plan.setup {
        return Err(Error::Conflict("the model or the retrieval settings have changed since this run began".into()));
    }
    let (clock, caller) =
        (Stopwatch::start(), Caller { cache: CachePolicy::OFF, is_trial: true, prompt: plan.prompt(), ..caller });
    loop {
        let caller = authority::renew(caller.clone()).await?;
        let numbers = (report.done..report.total).take(plan.suite.concurrency.unwrap_or(1));
        let subject = |number: usize| {
            let case = plan.suite.cases.get(number % plan.suite.cases.len().max(1))?;
            Some(grade::attempt(Subject { caller: &caller, plan: &plan, case, run_id: format!("eval-{id}-{number}") }))
        };
        let (results, costs): (Vec<_>, Vec<_>) = join_all(numbers.filter_map(subject)).await.into_iter().unzip();
        let sources: Vec<_> = costs.iter().map(|cost| cost.sources.clone()).collect();
        costs.into_iter().for_each(|cost| spent.add(cost));
        spent
            .warnings
            .iter()
            .for_each(|warning| report.warnings.extend((!report.warnings.contains(warning)).then(|| warning.clone())));
        for (attempt, sources) in results.into_iter().zip(sources) {
            attempts::save(&caller, id, report.done, attempt?, sources).await?;
            report.done += 1;
            save(&caller, &report).await?;
        }
        if report.done == report.total {
            return conclude(caller, &plan, report).await;
        } else if clock.elapsed() >= SLICE {
            return Ok(report);
        }
    }
}

async fn conclude(caller: Caller, plan: &Plan, mut report: Report) -> Result<Report> {
    let cases = attempts::by_case(&caller.tenant, &report.id, plan).await?;
    if cases.iter().any(|case| case.attempts.len() != plan.repeat) {
        return Err(Error::Conflict("some of this run's results are no longer stored".into()));
    }
    let (summary, results) = (Summary::of(&cases, plan.repeat), report::results(&cases));
    let gate = Gate::judge(&report.suite, plan.suite.min_pass_rate, &results, summary.ungraded, plan.baseline.as_ref());
    if let Some(prompt) = plan.prompt().filter(|_| plan.promotes) {
        let (suite, run, setup) = (report.suite.clone(), report.id.clone(), plan.setup.clone());
        let author = Caller { key_id: plan.key_id.clone().or(caller.key_id.clone()), ..caller.clone() };
        trials::note(
            author,
            Trial { prompt, suite, run, began_at: began_at(&report.id), has_passed: gate.passed, setup },
        )
        .await?;
    }
    (report.summary, report.gate) = (Some(summary), Some(gate));
    save(&caller, &report).await.map(|()| report)
}

/// The report goes last, so that a removal that fails can be asked for again.
pub async fn remove(tenant: &str, id: &str) -> Result<()> {
    let remove = async {
        load(tenant, id).await?;
        attempts::remove(tenant, id).await?;
        records::remove(Drawer::of(tenant, Kind::EvalParts), id.to_owned()).await?;
        records::remove(Drawer::of(tenant, Kind::Evals), id.to_owned()).await.map(drop)
    };
    take_lease(tenant, id).await?.around(remove).await
}

pub async fn show(tenant: &str, id: &str) -> Result<Report> {
    match load(tenant, id).await? {
        (report, Some(plan)) => Ok(Report { cases: attempts::by_case(tenant, id, &plan).await?, ..report }),
        (report, None) => Ok(report),
    }
}

pub async fn history(
    tenant: &str,
    suite: Option<String>,
    mut before: Option<String>,
    limit: usize,
) -> Result<Vec<Report>> {
    let mut found = Vec::new();
    while found.len() < limit {
        let range = Range { before: before.take(), descending: true, ..Range::after("", PAGE) };
        let page: Vec<Report> = Drawer::of(tenant, Kind::Evals).list(range).await?;
        let Some(last) = page.last() else { break };
        before = Some(last.id.clone());
        found.extend(page.into_iter().filter(|report| suite.as_ref().is_none_or(|suite| *suite == report.suite)));
    }
    found.truncate(limit);
    Ok(found)
}
