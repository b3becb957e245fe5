//! The link from an end user's name to the pseudonym that usage rows hold.

use whorl_keyspace::{Condition, Fence, Record, Records, about, digest};
use whorl_ports::System;
use whorl_types::common::{Caller, Instant, Revocation};
use whorl_types::{Error, Result};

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

/// The pseudonym of the caller's end user, if it has one that has made a call.
pub async fn find(records: &dyn Records, caller: &Caller) -> Result<Option<String>> {
    let Some(name) = &caller.user else {
        return Ok(None);
    };
    Ok(records
        .one(&forward(&caller.tenant, name), ANY_TIME)
        .await?
        .map(text))
}

/// A new pseudonym. It is random, so that nothing can link it again once the user is erased.
pub fn mint(system: &'static dyn System) -> String {
    format!("usr_{}", hex::encode(system.random_bytes(12)))
}

/// False if a racer has given the user another pseudonym first.
pub async fn link(
    records: &dyn Records,
    caller: &Caller,
    name: &str,
    pseudonym: &str,
) -> Result<bool> {
    let tenant = &caller.tenant;
    let put = async |path: String, value: &str| {
        let record = Record {
            alias: Some(about(tenant, name) + &path),
            path,
            value: value.into(),
            fence: Some(
                Fence::new(caller.grant.since)
                    .tenant(tenant)
                    .user(tenant, Some(name)),
            ),
            ..Record::default()
        };
        records
            .put_fenced(record, Condition::Absent, ANY_TIME)
            .await
    };
    if !put(backward(tenant, pseudonym), name).await? {
        return Err(Error::Revoked(Revocation::TenantDeleted));
    }
    let is_first = put(forward(tenant, name), pseudonym).await?;
    if !is_first {
        records.remove(&backward(tenant, pseudonym)).await?;
    }
    Ok(is_first)
}

/// Gives the caller's end user a pseudonym, unless a racer does.
pub async fn assign(
    records: &dyn Records,
    system: &'static dyn System,
    caller: &Caller,
) -> Result<Option<String>> {
    let (Some(name), minted) = (&caller.user, mint(system)) else {
        return Ok(None);
    };
    if link(records, caller, name, &minted).await? {
        return Ok(Some(minted));
    }
    let racers = find(records, caller).await?;
    racers.map(Some).ok_or(Error::Revoked(Revocation::Erased))
}

/// The name behind each tenant's pseudonym, or the pseudonym itself once that user is erased.
pub async fn names(records: &dyn Records, pseudonyms: &[(&str, &str)]) -> Result<Vec<String>> {
    let paths: Vec<_> = pseudonyms
        .iter()
        .map(|(tenant, pseudonym)| backward(tenant, pseudonym))
        .collect();
    let found = records
        .get(&paths, ANY_TIME)
        .await?
        .into_iter()
        .zip(pseudonyms);
    Ok(found
        .map(|(name, (_, pseudonym))| name.map_or_else(|| (*pseudonym).to_owned(), text))
        .collect())
}
