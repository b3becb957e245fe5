//! Parts of the statements about documents.

use whorl_types::Result;

use crate::row::{Column, Row, Value, unexpected};
use crate::sql::Database;

/// The parameters of a statement that is being written. `?1` is the namespace.
pub struct Parameters(pub Vec<Value>);

impl Parameters {
    pub fn new(namespace: i64) -> Self {
        Self(vec![Value::Integer(namespace)])
    }

    /// Adds a value, and returns its placeholder.
    pub fn add(&mut self, value: impl Column) -> String {
        self.0.push(value.into_value());
        format!("?{}", self.0.len())
    }

    /// Adds values, and returns what goes between the brackets of an `IN`.
    pub fn add_all(&mut self, values: &[String]) -> String {
        if values.is_empty() {
            return "NULL".into();
        }
        let placeholders: Vec<_> = values.iter().map(|value| self.add(value.clone())).collect();
        placeholders.join(", ")
    }
}

/// Row ids as the text of a list, since there may be too many for parameters.
pub fn id_list(ids: impl IntoIterator<Item = u64>) -> String {
    // No row has the id 0, and Postgres takes no empty list.
    ids.into_iter()
        .fold("0".to_owned(), |list, id| list + "," + &id.to_string())
}

/// Reads numbers that are joined by commas. On Spin a row costs more than its bytes, so long lists
/// travel as one text.
pub fn take_numbers(row: &mut Row) -> Result<Vec<u64>> {
    let list: Option<String> = row.take()?;
    let numbers = list.iter().flat_map(|list| list.split_terminator(','));
    numbers
        .map(|number| number.parse().map_err(|_| unexpected()))
        .collect()
}

/// A count for `LIMIT` or `OFFSET` that Postgres cannot see when it plans. It then follows an index
/// in order, where it might else read and sort all that it wrongly takes for few.
pub fn opaque(count: usize) -> String {
    format!("(SELECT {count})")
}

/// A condition that is true once the statement is the only writer of the tenant `?1`'s documents.
/// Without it, two that take rows in different orders could deadlock.
pub fn as_only_writer(database: Database<'_>) -> &'static str {
    match database {
        Database::Sqlite(_) => "?1 IS NOT NULL",
        Database::Postgres(_) => "(SELECT lock_documents(?1)) = 1",
    }
}

/// Splits items into runs that weigh at most `most`, or that are one heavier item.
pub fn slices<T>(
    mut items: &[T],
    most: u64,
    weight: impl Fn(&T) -> u64,
) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let mut sum = 0;
        let fitting = items.iter().take_while(|item| {
            sum += weight(item);
            sum <= most
        });
        let slice;
        (slice, items) = items.split_at_checked(fitting.count().max(1))?;
        Some(slice)
    })
}
