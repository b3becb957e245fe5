//! Who has made a stored response, and so who may see it.

use serde::{Deserialize, Serialize};

use crate::guards::auth::Access;

#[derive(Clone, Deserialize, Serialize)]
pub struct Owner {
    pub user: Option<String>,
    /// Absent for every scope.
    scopes: Option<Vec<String>>,
    /// The key that has minted its browser token, if it had one.
    minted_by: Option<String>,
}

impl Owner {
    pub fn of(Access { caller, token, .. }: &Access) -> Self {
        Self {
            user: caller.user.clone(),
            scopes: caller.clearance.scopes.clone(),
            minted_by: token.as_ref().and(caller.key_id.clone()),
        }
    }

    /// A key may name any of its end users, so where it names none it sees theirs too. A server's
    /// own turns may hold its instructions, and are kept from browsers.
    pub fn may_see(&self, other: &Self) -> bool {
        whorl_types::has_all_scopes(self.scopes.as_deref(), other.scopes.as_deref())
            && (self.user.is_none() || self.user == other.user)
            && (self.minted_by.is_none() || self.minted_by == other.minted_by)
    }

    pub fn may_go_on_from(&self, other: &Self) -> bool {
        self.may_see(other) && self.user == other.user
    }
}
