//! A run in the store: its report, its plan, and one record for each attempt.
//!
//! An attempt that rests on documents is stored twice: without its texts, and whole as an answer
//! that goes when any of the documents does. Its verdict so outlives them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use whorl_keyspace::decode;
use whorl_types::common::{Caller, Revocation, Source};
use whorl_types::records::{Entry, Range};
use whorl_types::{DAY_MS, Error, Result, sources};

use crate::report::{Attempt, CaseReport, Report};
use crate::runner::plan::Plan;
use crate::runner::ports::{Ports, RecordKind};
use crate::score::Score;

/// Of a run's plan and its attempts. Its report stays.
const DAYS_KEPT: i64 = 90;
const PAGE: u32 = 500;

async fn read<T: DeserializeOwned>(
    ports: &Ports,
    tenant: &str,
    kind: RecordKind,
    key: &str,
) -> Result<Option<T>> {
    let stored = ports
        .runs
        .get(tenant, kind, vec![key.to_owned()])
        .await?
        .pop()
        .flatten();
    stored.as_deref().map(decode).transpose()
}

async fn save_expiring(
    ports: &Ports,
    caller: &Caller,
    kind: RecordKind,
    key: &str,
    value: &impl Serialize,
) -> Result<()> {
    let expires_at = Some(ports.system.now() + DAYS_KEPT * DAY_MS);
    let entry = Entry {
        expires_at,
        ..Entry::json(key, value).by(caller)
    };
    ports.runs.put(&caller.tenant, kind, entry).await
}

pub async fn report(ports: &Ports, tenant: &str, run: &str) -> Result<Report> {
    let found = read(ports, tenant, RecordKind::Report, run).await?;
    found.ok_or_else(|| Error::NotFound("this tenant has no eval run with this id".into()))
}

/// One page, the newest first.
pub async fn reports_before(
    ports: &Ports,
    tenant: &str,
    before: Option<String>,
) -> Result<Vec<Report>> {
    let range = Range {
        before,
        descending: true,
        ..Range::after("", PAGE)
    };
    let page = ports.runs.scan(tenant, RecordKind::Report, range).await?;
    page.iter().map(|(_, stored)| decode(stored)).collect()
}

/// It may pass the storage limit: a report is small, and its plan has been counted.
pub async fn save_report(ports: &Ports, caller: &Caller, report: &Report) -> Result<()> {
    let entry = Entry::json(&report.id, report).past_limit_by(caller);
    ports
        .runs
        .put(&caller.tenant, RecordKind::Report, entry)
        .await
}

/// Nothing once it has expired.
pub async fn plan(ports: &Ports, tenant: &str, run: &str) -> Result<Option<Plan>> {
    read(ports, tenant, RecordKind::Part, run).await
}

pub async fn save_plan(ports: &Ports, caller: &Caller, run: &str, plan: &Plan) -> Result<()> {
    save_expiring(ports, caller, RecordKind::Part, run, plan).await
}

/// All that a report needs of the plan. There are none once that has expired.
pub async fn case_ids(ports: &Ports, tenant: &str, run: &str) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct PlanOutline {
        suite: SuiteOutline,
    }
    #[derive(Deserialize)]
    struct SuiteOutline {
        cases: Vec<CaseOutline>,
    }
    #[derive(Deserialize)]
    struct CaseOutline {
        id: String,
    }

    let plan: Option<PlanOutline> = read(ports, tenant, RecordKind::Part, run).await?;
    Ok(plan
        .into_iter()
        .flat_map(|plan| plan.suite.cases)
        .map(|case| case.id)
        .collect())
}

/// Attempts are numbered round by round, so `number` modulo the count of cases is its case.
pub async fn save_attempt(
    ports: &Ports,
    caller: &Caller,
    run: &str,
    number: u32,
    attempt: Attempt,
    mut sources: Vec<Source>,
) -> Result<()> {
    let key = format!("{run}/{number:06}");
    sources.extend(
        caller
            .user
            .iter()
            .map(|name| sources::user(&caller.tenant, name)),
    );
    if sources.is_empty() {
        return save_expiring(ports, caller, RecordKind::Part, &key, &attempt).await;
    }

    let resting = Caller {
        sources,
        ..caller.clone()
    };
    match save_expiring(ports, &resting, RecordKind::Answer, &key, &attempt).await {
        Ok(()) | Err(Error::Revoked(Revocation::Erased)) => {}
        Err(error) => return Err(error),
    }

    // A judge's reason may quote the answer.
    let scores = attempt
        .scores
        .into_iter()
        .map(|score| Score {
            reason: None,
            ..score
        })
        .collect();
    let verdicts = Attempt {
        output: None,
        scores,
        ..attempt
    };
    save_expiring(ports, caller, RecordKind::Part, &key, &verdicts).await
}

/// The stored attempts at each of a run's cases.
pub async fn cases(
    ports: &Ports,
    tenant: &str,
    run: &str,
    ids: Vec<String>,
) -> Result<Vec<CaseReport>> {
    let mut cases: Vec<_> = ids
        .into_iter()
        .map(|id| CaseReport {
            id,
            attempts: Vec::new(),
        })
        .collect();
    let mut range = Range::under(&format!("{run}/"), PAGE);
    loop {
        let page = ports
            .runs
            .scan(tenant, RecordKind::Part, range.clone())
            .await?;
        let Some((last, _)) = page.last() else {
            return Ok(cases);
        };
        range.after.clone_from(last);

        let keys = page.iter().map(|(key, _)| key.clone()).collect();
        let answers = ports.runs.get(tenant, RecordKind::Answer, keys).await?;
        for ((key, verdicts), answer) in page.into_iter().zip(answers) {
            if let Some(case) = case_of(&key, &mut cases) {
                case.attempts.push(decode(&answer.unwrap_or(verdicts))?);
            }
        }
    }
}

fn case_of<'a>(key: &str, cases: &'a mut [CaseReport]) -> Option<&'a mut CaseReport> {
    let (_, number) = key.rsplit_once('/')?;
    cases.get_mut(number.parse::<usize>().ok()?.checked_rem(cases.len())?)
}
