//! From who is asking, and for what, to a condition on the table `documents`.

use whorl_keyspace::digest;
use whorl_types::index::{Clause, Selection};

use super::statement::{Parameters, id_list};

/// Where a statement finds the documents that it then tests.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// In the namespace's index of names.
    Names,
    /// Elsewhere, as in a list of rows.
    Elsewhere,
}

impl Parameters {
    /// True of the documents that a selection takes.
    pub fn selects(&mut self, selection: &Selection, start: Start) -> String {
        let mut parts = vec![match start {
            Start::Names => "documents.namespace = ?1".to_owned(),
            // The `+` keeps SQLite, which has no statistics, from reading the whole namespace.
            Start::Elsewhere => "+documents.namespace = ?1".to_owned(),
        }];
        parts.push(match selection.version {
            Some(number) => format!("version = {number}"),
            None => "is_latest = 1".to_owned(),
        });
        parts.push(self.is_visible(selection));

        if let Some(ids) = &selection.ids {
            parts.push(format!("name IN ({})", self.add_all(ids)));
        }
        if let Some(rows) = &selection.rows {
            parts.push(format!("documents.id IN ({})", id_list(rows.iter().copied())));
        }
        parts.extend(selection.clauses.iter().map(|clause| self.has_facet(clause)));
        parts.join(" AND ")
    }

    /// True of what the viewer may see, which includes every document that is not restricted.
    pub fn is_visible(&mut self, Selection { now, user, scopes, .. }: &Selection) -> String {
        let mut parts = vec!["TRUE".to_owned()];
        if let Some(now) = now {
            parts.push(format!("(expires_at IS NULL OR expires_at > {})", self.add(*now)));
        }
        if let Some(user) = user {
            parts.push(format!("(owner IS NULL OR owner = {})", self.add(digest(user))));
        }
        if let Some(scopes) = scopes {
            let held = Clause { any_of: scopes.clone(), lowest: 0.0, highest: 0.0 };
            parts.push(format!("(is_scoped = 0 OR {})", self.has_facet(&held)));
        }
        parts.join(" AND ")
    }

    /// A query for the rows of all versions that meet a clause. It costs as many steps as there
    /// are.
    pub fn rows_meeting(&mut self, clause: &Clause) -> String {
        format!("SELECT document FROM facets WHERE namespace = ?1 AND {}", self.is_wanted_facet(clause))
    }

    /// Asks each document by itself. Postgres would turn an `EXISTS` into a join with all matches.
    fn has_facet(&mut self, clause: &Clause) -> String {
        let wanted = self.is_wanted_facet(clause);
        format!("(SELECT 1 FROM facets WHERE document = documents.id AND {wanted} LIMIT 1) IS NOT NULL")
    }

    fn is_wanted_facet(&mut self, Clause { any_of, lowest, highest }: &Clause) -> String {
        let (keys, lowest, highest) = (self.add_all(any_of), self.add(*lowest), self.add(*highest));
        format!("key IN ({keys}) AND number BETWEEN {lowest} AND {highest}")
    }
}
