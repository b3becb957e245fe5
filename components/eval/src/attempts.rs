//! The stored attempts of a run.
//!
//! An attempt that rests on documents is stored twice: without its texts, and whole as an answer that goes when any
//! of the documents does. Its verdict so outlives them.

use whorl_evals::report::{Attempt, CaseReport, Score};
use whorl_records::{self as records, Condition, Drawer, Entry, Kind, Range};
use whorl_types::common::{Caller, Revocation, Source};
use whorl_types::{DAY_MS, Error};

use crate::Result;
use crate::plan::Plan;

/// Of a run's plan and its attempts. Its summary stays.
const KEPT_MS: i64 = 90 * DAY_MS;
const PAGE: u32 = 500;

/// A run's plan, or one of its attempts.
pub async fn save_part(caller: &Caller, kind: Kind, key: &str, value: &impl serde::Serialize) -> Result<()> {
    let entry = Entry { expires_at: Some(whorl_guest::now() + KEPT_MS), ..Entry::json(key, value).by(caller) };
    records::put(Drawer::of(&caller.tenant, kind), entry, Condition::Always).await.map(drop)
}

pub async fn save(caller: &Caller, run: &str, number: usize, attempt: Attempt, mut sources: Vec<Source>) -> Result<()> {
    let key = format!("{run}/{number:06}");
    sources.extend(caller.user.iter().map(|name| whorl_types::sources::user(&caller.tenant, name)));
    if sources.is_empty() {
        return save_part(caller, Kind::EvalParts, &key, &attempt).await;
    }
    match save_part(&Caller { sources, ..caller.clone() }, Kind::EvalAnswers, &key, &attempt).await {
        Ok(()) | Err(Error::Revoked(Revocation::Erased)) => {}
        Err(error) => return Err(error),
    }
    // A judge's reason may quote the answer.
    let scores = attempt.scores.into_iter().map(|score| Score { reason: None, ..score }).collect();
    save_part(caller, Kind::EvalParts, &key, &Attempt { output: None, scores, ..attempt }).await
}

pub async fn by_case(tenant: &str, run: &str, plan: &Plan) -> Result<Vec<CaseReport>> {
    let mut cases: Vec<_> =
        plan.suite.cases.iter().map(|case| CaseReport { id: case.id.clone(), attempts: Vec::new() }).collect();
    let mut range = Range::under(&format!("{run}/"), PAGE);
    loop {
        let page = records::scan(Drawer::of(tenant, Kind::EvalParts), range.clone()).await?;
        let Some((last, _)) = page.last() else { return Ok(cases) };
        range.after.clone_from(last);
        let keys = page.iter().map(|(key, _)| key.clone()).collect();
        let answers = records::get(Drawer::of(tenant, Kind::EvalAnswers), keys).await?;
        for ((key, stored), answer) in page.into_iter().zip(answers) {
            let number: usize = key.rsplit('/').next().and_then(|it| it.parse().ok()).unwrap_or(0);
            let at = number % cases.len().max(1);
            if let Some(case) = cases.get_mut(at) {
                case.attempts.push(records::decode(&answer.unwrap_or(stored))?);
            }
        }
    }
}

pub async fn remove(tenant: &str, run: &str) -> Result<()> {
    for kind in [Kind::EvalAnswers, Kind::EvalParts] {
        records::remove_under(Drawer::of(tenant, kind), format!("{run}/")).await?;
    }
    Ok(())
}
