//! Whose a definition is, and who changes it.

use whorl_types::common::Caller;
use whorl_types::records::Entry;

/// Whose definitions are meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner<'a> {
    /// The operator's, which every tenant inherits.
    Operator,
    /// Those of the tenant with this id.
    Tenant(&'a str),
}

impl<'a> Owner<'a> {
    /// The tenant's id, if it is a tenant.
    pub fn tenant(self) -> Option<&'a str> {
        match self {
            Self::Operator => None,
            Self::Tenant(tenant) => Some(tenant),
        }
    }

    /// Whose definitions this one sees. An earlier one's hides a later one's of the same name.
    pub(crate) fn search_order(self) -> Vec<Self> {
        match self {
            Self::Operator => vec![Self::Operator],
            Self::Tenant(_) => vec![self, Self::Operator],
        }
    }
}

/// Who changes the registry.
#[derive(Clone, Copy)]
pub enum Author<'a> {
    /// The admin token, acting for no tenant.
    Operator,
    /// A tenant's key, or the admin token acting for that tenant.
    Tenant(&'a Caller),
}

impl<'a> Author<'a> {
    pub(crate) fn owner(self) -> Owner<'a> {
        match self {
            Self::Operator => Owner::Operator,
            Self::Tenant(caller) => Owner::Tenant(&caller.tenant),
        }
    }

    /// Absent for the admin token.
    pub(crate) fn key_id(self) -> Option<String> {
        match self {
            Self::Operator => None,
            Self::Tenant(caller) => caller.key_id.clone(),
        }
    }

    /// The entry as this author writes it, within any storage limit.
    pub(crate) fn sign(self, entry: Entry) -> Entry {
        match self {
            Self::Operator => entry,
            Self::Tenant(caller) => entry.by(caller),
        }
    }

    /// As [`Author::sign`], for what a tenant must be able to do even when its storage is full.
    pub(crate) fn sign_past_limit(self, entry: Entry) -> Entry {
        match self {
            Self::Operator => entry,
            Self::Tenant(caller) => entry.past_limit_by(caller),
        }
    }
}
