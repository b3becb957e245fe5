//! Usage summed for a caller, and by groups for the operator.

use std::collections::{BTreeMap, HashSet};
use std::hash::BuildHasher;

use whorl_keyspace::Records;
use whorl_types::Result;
use whorl_types::billing::{Dimension, Event, Line, Selection, Spend, Spending};
use whorl_types::common::{Amount, Caller, Origin, Period, Reservation, Scope, Tokens, Usage};

use crate::account::Payer;
use crate::journal::Unsettled;
use crate::ledger::Ledger;
use crate::pseudonyms;

/// Whether a selection covers a day.
pub fn selects_day(selection: &Selection, day: &str) -> bool {
    (selection.first_day.as_str()..=selection.last_day.as_str()).contains(&day)
}

/// Whether a selection covers a call.
pub fn selects(selection: &Selection, origin: &Origin) -> bool {
    selects_day(selection, &origin.day)
        && selection
            .tenant
            .as_ref()
            .is_none_or(|tenant| *tenant == origin.tenant)
}

impl Ledger<'_> {
    /// What the caller's tenant, project or end user has spent and reserved.
    pub async fn spent(&self, caller: &Caller, scope: Scope) -> Result<Spending> {
        let pseudonym = pseudonyms::find(self.records, caller).await?;
        let payer = Payer::calling(caller, pseudonym.as_deref());
        let open = self.journal.unsettled(&Unsettled::of(payer.tenant)).await?;
        let spend = async |period| -> Result<Spend> {
            let Some(account) = payer.account(scope, period) else {
                return Ok(Spend {
                    settled: Amount::NONE,
                    unsettled: Amount::NONE,
                });
            };
            let held = open.iter().filter(|it| {
                Payer::of(&it.origin).account(scope, period).as_ref() == Some(&account)
            });
            let unsettled = held.fold(Amount::NONE, |sum, reservation| sum.plus(reservation.bound));
            let settled = self
                .journal
                .settled(&[account])
                .await?
                .pop()
                .map_or(Amount::NONE, |sums| sums.total);
            Ok(Spend { settled, unsettled })
        };
        Ok(Spending {
            day: spend(Period::Day).await?,
            month: spend(Period::Month).await?,
        })
    }

    /// Up to `limit` of a tenant's open reservations with ids above `after`.
    pub async fn reservations(
        &self,
        tenant: &str,
        after: &str,
        limit: u32,
    ) -> Result<Vec<Reservation>> {
        let after = &after.escape_default().to_string();
        self.journal
            .unsettled(&Unsettled {
                after,
                limit,
                ..Unsettled::of(tenant)
            })
            .await
    }

    /// The sums of up to `limit` groups, in the order of their labels.
    pub async fn report(
        &self,
        selection: &Selection,
        by: &[Dimension],
        limit: u32,
    ) -> Result<Vec<Line>> {
        let mut table = Table::new(by, self.journal.lines(selection, by, limit).await?);
        let open = self.journal.unsettled(&Unsettled::ALL).await?;
        for reservation in open.iter().filter(|it| selects(selection, &it.origin)) {
            let line = table.line(&reservation.origin);
            line.unsettled = line.unsettled.plus(reservation.bound);
        }

        let mut lines = table.into_lines();
        let column = |wanted| by.iter().position(|dimension| *dimension == wanted);
        if let Some(columns) = column(Dimension::Tenant).zip(column(Dimension::User)) {
            name_users(self.records, &mut lines, columns).await?;
        }
        lines.sort_by(|a, b| a.labels.cmp(&b.labels));
        lines.truncate(limit as usize);
        Ok(lines)
    }
}

async fn name_users(
    records: &dyn Records,
    lines: &mut [Line],
    (tenant, user): (usize, usize),
) -> Result<()> {
    let labels: Vec<_> = lines
        .iter()
        .filter_map(|line| {
            line.labels
                .get(tenant)?
                .as_deref()
                .zip(line.labels.get(user)?.as_deref())
        })
        .collect();
    let names = pseudonyms::names(records, &labels).await?;
    lines
        .iter_mut()
        .filter_map(|line| line.labels.get_mut(user)?.as_mut())
        .zip(names)
        .for_each(|(label, name)| *label = name);
    Ok(())
}

/// The lines of a report by their labels, for a journal that cannot group its own rows.
pub struct Table<'a> {
    by: &'a [Dimension],
    lines: BTreeMap<Vec<Option<String>>, Line>,
    /// A hash of each request with each line that counts it.
    requests: HashSet<u64>,
}

impl<'a> Table<'a> {
    /// A table that starts with these lines.
    pub fn new(by: &'a [Dimension], lines: Vec<Line>) -> Self {
        Self {
            by,
            requests: HashSet::new(),
            lines: lines
                .into_iter()
                .map(|line| (line.labels.clone(), line))
                .collect(),
        }
    }

    /// How many groups it has.
    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    /// The lines, in the order of their labels.
    pub fn into_lines(self) -> Vec<Line> {
        self.lines.into_values().collect()
    }

    /// Adds a usage row to its group.
    pub fn add_call(&mut self, Event { origin, usage, .. }: &Event) {
        let request = self
            .requests
            .hasher()
            .hash_one((&origin.trace_id, self.labels(origin)));
        let is_new = self.requests.insert(request);
        let line = self.line(origin);
        line.requests += u64::from(is_new);
        line.calls += 1;
        line.estimated_calls += u64::from(usage.estimated);
        line.unpriced_calls += u64::from(usage.cost.is_none());
        line.tokens = usage
            .plus(Usage {
                tokens: line.tokens,
                ..Usage::NONE
            })
            .tokens;
        line.cost = line.cost.saturating_add(usage.amount().cost);
    }

    fn labels(&self, origin: &Origin) -> Vec<Option<String>> {
        let label = |dimension: &Dimension| match dimension {
            Dimension::Tenant => Some(origin.tenant.clone()),
            Dimension::Day => Some(origin.day.clone()),
            Dimension::Month => origin.day.get(.."YYYY-MM".len()).map(str::to_owned),
            Dimension::Model => Some(origin.model.clone()),
            Dimension::Project => origin.project.clone(),
            Dimension::User => origin.pseudonym.clone(),
            Dimension::Prompt => origin.prompt.clone(),
            Dimension::Key => origin.key_id.clone(),
            Dimension::Route => origin.route.clone(),
            Dimension::Provider => Some(origin.provider.clone()),
            Dimension::Eval => Some(origin.is_eval.to_string()),
        };
        self.by.iter().map(label).collect()
    }

    fn line(&mut self, origin: &Origin) -> &mut Line {
        self.lines
            .entry(self.labels(origin))
            .or_insert_with_key(|labels| Line {
                labels: labels.clone(),
                requests: 0,
                calls: 0,
                estimated_calls: 0,
                unpriced_calls: 0,
                tokens: Tokens::NONE,
                cost: 0,
                unsettled: Amount::NONE,
            })
    }
}
