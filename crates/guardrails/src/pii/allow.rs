//! Values that look like personal data and may pass, such as a shop's own address.

use std::collections::BTreeSet;

use whorl_types::guardrails::Pii;

use crate::fold::Fold;

pub struct Allowed {
    /// Fully folded.
    values: BTreeSet<String>,
    /// Those of the values that are numbers, without their separators.
    numbers: BTreeSet<String>,
}

impl Allowed {
    pub fn new(listed: &[String]) -> Self {
        let values: BTreeSet<_> = listed.iter().map(|value| Fold::Full.all(value)).collect();
        Self {
            numbers: values.iter().map(|value| compact(value)).collect(),
            values,
        }
    }

    /// `label` is the name of the type that `value` was recognised as.
    pub fn contains(&self, label: &str, value: &str) -> bool {
        if self.values.is_empty() {
            return false;
        }
        let value = Fold::Full.all(value);
        if [Pii::Phone, Pii::CreditCard, Pii::Iban, Pii::UsSsn]
            .iter()
            .any(|kind| kind.name() == label)
        {
            return self.numbers.contains(&compact(&value));
        }
        let domain = value
            .rfind('@')
            .and_then(|at| value.get(at..))
            .filter(|_| label == Pii::Email.name());
        self.values.contains(&value) || domain.is_some_and(|domain| self.values.contains(domain))
    }
}

fn compact(number: &str) -> String {
    number.replace([' ', '-', '.', '/', '(', ')', '+'], "")
}
