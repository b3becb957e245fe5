//! From who is asking, and for what, to a condition on the table `documents`.

use std::collections::HashSet;

use super::{Namespace, unpack};
use crate::row::{Column, Value};
use whorl_keyspace::digest;
use whorl_types::Result;
use whorl_types::index::{Clause, Selection};

/// The parameters of a statement that is being written. `?1` is the namespace.
pub struct Bound(pub Vec<Value>);

impl Bound {
    pub fn new(namespace: &Namespace) -> Self {
        Self(vec![Value::Integer(namespace.id)])
    }

    /// Returns its placeholder.
    pub fn add(&mut self, value: impl Column) -> String {
        self.0.push(value.into_value());
        format!("?{}", self.0.len())
    }

    pub fn add_all<T: Column + Clone>(&mut self, values: &[T]) -> String {
        values.iter().fold("NULL".to_owned(), |list, value| list + ", " + &self.add(value.clone()))
    }

    fn has_facet(&mut self, Clause { any_of, lowest, highest }: &Clause) -> String {
        let (keys, lowest, highest) = (self.add_all(any_of), self.add(*lowest), self.add(*highest));
        format!(
            "documents.id IN (SELECT document FROM facets
             WHERE namespace = ?1 AND key IN ({keys}) AND number BETWEEN {lowest} AND {highest})"
        )
    }

    /// What the viewer may see. It is true of every document that is not restricted.
    fn is_visible(&mut self, Selection { now, user, scopes, .. }: &Selection) -> String {
        let held = |scopes: &Vec<String>| Clause { any_of: scopes.clone(), lowest: 0.0, highest: 0.0 };
        let parts = [
            now.map(|now| format!("(expires_at IS NULL OR expires_at > {})", self.add(now))),
            user.as_ref().map(|user| format!("(owner IS NULL OR owner = {})", self.add(digest(user)))),
            scopes.as_ref().map(|scopes| format!("(is_scoped = 0 OR {})", self.has_facet(&held(scopes)))),
        ];
        parts.into_iter().flatten().fold("TRUE".to_owned(), |all, part| all + " AND " + &part)
    }

    /// `is_narrowed` says that the statement has a better way in than the namespace's index.
    pub fn selects(&mut self, selection: &Selection, is_narrowed: bool) -> String {
        // The `+` keeps SQLite, which has no statistics, from reading the whole namespace.
        let unindexed = if is_narrowed || !selection.clauses.is_empty() { "+" } else { "" };
        let mut parts = vec![format!("{unindexed}documents.namespace = ?1"), self.is_visible(selection)];
        parts.push(selection.version.map_or("is_latest = 1".into(), |version| format!("version = {version}")));
        parts.extend(selection.ids.as_ref().map(|ids| format!("name IN ({})", self.add_all(ids))));
        parts.extend(selection.clauses.iter().map(|clause| self.has_facet(clause)));
        parts.join(" AND ")
    }
}

/// The chunks that a search may return, as the shorter of two lists.
pub struct Sieve {
    /// Else they are left out.
    pub keeps_listed: bool,
    pub listed: HashSet<u64>,
    /// How many terms the listed chunks hold.
    listed_terms: u64,
}

impl Sieve {
    pub fn passes(&self, chunk: u64) -> bool {
        self.listed.contains(&chunk) == self.keeps_listed
    }

    /// How many of a namespace's chunks pass, and how many terms those hold.
    pub fn totals(&self, namespace: &Namespace) -> (u64, u64) {
        let (chunks, terms) = (self.listed.len() as u64, self.listed_terms);
        if self.keeps_listed {
            (chunks, terms)
        } else {
            (namespace.chunk_count.saturating_sub(chunks), namespace.term_count.saturating_sub(terms))
        }
    }
}

impl Namespace<'_> {
    pub async fn sieve(&self, selection: &Selection) -> Result<Sieve> {
        let is_mostly_hidden = selection.user.is_some() && self.restricted_count * 2 > self.shown.documents;
        let keeps_listed = !selection.clauses.is_empty() || selection.ids.is_some() || is_mostly_hidden;
        if !keeps_listed && self.restricted_count == 0 {
            return Ok(Sieve { keeps_listed, listed: HashSet::new(), listed_terms: 0 });
        }
        let mut bound = Bound::new(self);
        let condition = if keeps_listed {
            bound.selects(selection, false)
        } else {
            format!("documents.namespace = ?1 AND is_restricted = 1 AND ({}) IS NOT TRUE", bound.is_visible(selection))
        };
        let select = format!(
            "SELECT string_agg(CAST(chunks.id AS TEXT), ','), CAST(coalesce(sum(chunks.term_count), 0) AS BIGINT)
             FROM documents CROSS JOIN chunks WHERE document = documents.id AND {condition}"
        );
        let found = self.database.first(&select, &bound.0, |row| Ok((unpack(row)?, row.take()?))).await?;
        let (listed, listed_terms) = found.unwrap_or_default();
        Ok(Sieve { keeps_listed, listed: listed.into_iter().collect(), listed_terms })
    }
}
