//! Each tenant's key to its sensitive documents, and whether they were stored under that one.

use whorl_seal::Seal;
use whorl_types::Error;
use whorl_types::index::SealedHead;

use crate::memory::Memory;

impl Memory {
    /// Fails if sensitive documents were stored under another data key.
    ///
    /// The oldest of them tells. Once there is none any key will do, which is how it is rotated.
    pub async fn check_data_key(&self) -> Result<(), Error> {
        let Some(SealedHead { tenant, head }) = self.store.first_sealed().await? else {
            return Ok(());
        };
        match self.derive_seal(&tenant).await?.open(&head) {
            Some(_) => Ok(()),
            None => Err(Error::Misconfigured(
                "sensitive documents were stored under another `data_key`: set that one again, \
                 or delete them with the admin token"
                    .into(),
            )),
        }
    }

    /// A tenant's seal. Fails under a wrong data key, which would hide what is stored, and seal
    /// more that the right one cannot open.
    pub(crate) async fn seal_of(&self, tenant: &str) -> Result<Seal, Error> {
        self.check_data_key().await?;
        self.derive_seal(tenant).await
    }

    async fn derive_seal(&self, tenant: &str) -> Result<Seal, Error> {
        Ok(Seal::new(
            "document",
            &self.keys.document_key(tenant).await?,
        ))
    }
}
