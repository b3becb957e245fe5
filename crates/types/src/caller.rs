//! Naming the end user for whom a request acts.

use crate::common::{Caller, Error};

/// The most bytes in the name of an end user.
pub const LONGEST_USER: usize = 512;

impl Caller {
    /// Names the end user, unless one is named already. `field` is where the name was given.
    pub fn name_user(&mut self, field: &str, name: Option<String>) -> Result<(), Error> {
        let (None, Some(name)) = (&self.user, name) else {
            return Ok(());
        };
        if name.trim().is_empty() {
            return Err(Error::InvalidRequest(format!("`{field}` is empty")));
        }
        if name.len() > LONGEST_USER {
            let length = name.len();
            return Err(Error::InvalidRequest(format!(
                "the length of `{field}` in bytes must be from 1 to {LONGEST_USER}, not {length}"
            )));
        }
        self.user = Some(name);
        Ok(())
    }
}
