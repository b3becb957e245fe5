//! Each tenant's key for sensitive documents, and whether it is the one that they were stored under.

use whorl_seal::Seal;
use whorl_types::Error;

use crate::Result;
use crate::bindings::whorl::store::library;
use crate::bindings::whorl::vault::sealing;

/// Fails under a wrong data key, which would hide what is stored and seal more that the right one cannot open.
pub async fn seal(tenant: &str) -> Result<Seal> {
    check().await?;
    derive(tenant).await
}

/// The oldest sensitive document tells. So once there is none, any key will do, which is how it is rotated.
pub async fn check() -> Result<()> {
    let Some((tenant, head)) = library::first_sealed().await? else { return Ok(()) };
    match derive(&tenant).await?.open(&head) {
        Some(_) => Ok(()),
        None => Err(Error::Misconfigured(
            "sensitive documents were stored under another `data_key`: set that one again, \
             or delete them with the admin token"
                .into(),
        )),
    }
}

async fn derive(tenant: &str) -> Result<Seal> {
    Ok(Seal::new("document", &sealing::document_key(tenant.to_owned()).await?))
}
