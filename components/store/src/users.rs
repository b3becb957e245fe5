//! The link from an end user's name to the pseudonym that usage rows hold.

use whorl_types::Error;
use whorl_types::common::{Caller, Instant};

use crate::Result;
use crate::records::drawers::{about, digest};
use crate::records::{Condition, Record, Records};

/// No link expires, so the time does not matter.
const ANY_TIME: Instant = 0;

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_default()
}

fn forward(tenant: &str, name: &str) -> String {
    format!("{tenant}/pseudonyms/{}", digest(name))
}

fn backward(tenant: &str, pseudonym: &str) -> String {
    format!("{tenant}/users/{pseudonym}")
}

pub async fn find(records: &dyn Records, caller: &Caller) -> Result<Option<String>> {
    let Some(name) = &caller.user else { return Ok(None) };
    Ok(records.one(&forward(&caller.tenant, name), ANY_TIME).await?.map(text))
}

/// A new one is `random`, so that nothing can link it again once the user is erased.
pub async fn pseudonym(
    records: &dyn Records,
    caller: &Caller,
    random: impl FnOnce() -> Vec<u8>,
) -> Result<Option<String>> {
    let (Some(name), tenant) = (&caller.user, &caller.tenant) else { return Ok(None) };
    if let Some(known) = find(records, caller).await? {
        return Ok(Some(known));
    }
    let new = format!("usr_{}", hex::encode(random()));
    for (path, value) in [(backward(tenant, &new), name), (forward(tenant, name), &new)] {
        let alias = Some(about(tenant, name) + &path);
        records
            .put(Record { path, alias, expires_at: None, value: value.clone().into() }, Condition::Absent, ANY_TIME)
            .await?;
    }
    // A racer may have come first.
    find(records, caller)
        .await?
        .map(Some)
        .ok_or_else(|| Error::NotFound("the tenant or its user was deleted meanwhile".into()))
}

/// The name behind each tenant's pseudonym, or the pseudonym itself once that user is erased.
pub async fn names(records: &dyn Records, pseudonyms: &[(&str, &str)]) -> Result<Vec<String>> {
    let paths: Vec<_> = pseudonyms.iter().map(|(tenant, pseudonym)| backward(tenant, pseudonym)).collect();
    let found = records.get(&paths, ANY_TIME).await?.into_iter().zip(pseudonyms);
    Ok(found.map(|(name, (_, pseudonym))| name.map_or_else(|| (*pseudonym).to_owned(), text)).collect())
}
