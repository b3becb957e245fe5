//! Every route, and who may call it.

mod paths;

pub use paths::{Found, Params, find};
use whorl_protocol::own_fields::OwnFields;
use whorl_types::access::{Permit, Requirement};
use whorl_types::calls::Protocol;

use crate::bindings::whorl::agents::registry::Kind;
use crate::bulk::Strings;
use crate::request::Request;

/// Names the namespaces of a call in a vendor's form, for clients that cannot add to its body.
pub const NAMESPACE_HEADER: &str = "x-whorl-namespace";

/// The variant decides the check of the key, so no route can be added without one.
#[derive(Clone, Copy)]
pub enum Route {
    Public(PublicRoute),
    Admin(AdminRoute),
    Tenant(TenantRoute),
}

impl Route {
    /// Whether it is asked so often, and to so little effect, that it is neither counted nor
    /// logged.
    pub fn is_probe(self) -> bool {
        matches!(
            self,
            Self::Public(PublicRoute::Live | PublicRoute::Health | PublicRoute::WebFile)
        )
    }
}

#[derive(Clone, Copy)]
pub enum PublicRoute {
    Live,
    Health,
    /// Of the console or the widget.
    WebFile,
    Description,
}

#[derive(Clone, Copy)]
pub enum AdminRoute {
    Defaults,
    Caps,
    ListTenants,
    GetTenant,
    PutTenant,
    PatchTenant,
    DeleteTenant,
    ListKeys,
    CreateKey,
    DeleteKey,
    UsageEvents,
    UsageReport,
    ListReservations,
    ReleaseReservation,
    Audit,
    FindTrace,
    Maintenance,
    Metrics,
}

#[derive(Clone, Copy)]
pub enum TenantRoute {
    Usage,
    EraseUser,
    MintToken,
    ListNamespaces,
    PutNamespace,
    DeleteNamespace,
    PutFile,
    StoreDocuments,
    ListDocuments,
    DeleteDocuments,
    Reindex,
    Compact,
    GetDocument,
    PatchDocument,
    DeleteDocument,
    ListDocumentVersions,
    RestoreDocument,
    Remember,
    Query,
    Generate,
    ListConversations,
    GetConversation,
    DeleteConversation,
    Feedback,
    ListGaps,
    GetGap,
    Mcp,
    /// A call of the MCP server's `search`.
    SearchTool,
    Verify,
    Guard,
    BeginEval,
    AdvanceEval,
    GetEval,
    DeleteEval,
    ListEvals,
    GetEvalOrder,
    ListSuites,
    RunAgent,
    RunWorkflow,
    GetRun,
    DeleteRun,
    ResumeRun,
    /// Without a tenant, the admin token calls these for the operator.
    Registry(RegistryRoute),
    ListTraces,
    GetTrace,
    ListModels,
    GetModel,
    GetResponse,
    DeleteResponse,
    Proxy(Protocol),
    /// A call to one of the same paths that names a namespace.
    Grounded(Protocol),
}

#[derive(Clone, Copy)]
pub enum RegistryRoute {
    List(Kind),
    Get(Kind),
    Save(Kind),
    Delete(Kind),
    ListVersions,
    GetVersion,
    PutVersion,
    SetLabel,
    DeleteLabel,
    RollBack,
    Render,
}

pub const USUAL_BODY_LIMIT: usize = 1 << 20;

impl AdminRoute {
    /// Whether it belongs in the audit log.
    pub fn is_change(self) -> bool {
        matches!(
            self,
            Self::PutTenant
                | Self::PatchTenant
                | Self::DeleteTenant
                | Self::CreateKey
                | Self::DeleteKey
                | Self::ReleaseReservation
        )
    }
}

impl TenantRoute {
    /// Whether it belongs in the audit log when the admin token calls it.
    pub fn is_change(self) -> bool {
        use RegistryRoute::*;
        matches!(
            self,
            Self::EraseUser
                | Self::PutNamespace
                | Self::DeleteNamespace
                | Self::PutFile
                | Self::StoreDocuments
                | Self::DeleteDocuments
                | Self::PatchDocument
                | Self::DeleteDocument
                | Self::RestoreDocument
                | Self::Remember
                | Self::DeleteConversation
                | Self::Reindex
                | Self::Compact
                | Self::BeginEval
                | Self::DeleteEval
                | Self::DeleteRun
                | Self::DeleteResponse
                | Self::Registry(
                    Save(_) | Delete(_) | PutVersion | SetLabel | DeleteLabel | RollBack
                )
        )
    }

    /// Whether a quota on requests counts it: it asks something of a model or of the documents.
    pub fn is_counted(self) -> bool {
        match self {
            Self::Proxy(protocol) => protocol != Protocol::CountTokens,
            Self::Grounded(_) | Self::Generate | Self::Query | Self::Verify | Self::Guard => true,
            Self::RunAgent | Self::RunWorkflow | Self::ResumeRun | Self::AdvanceEval => true,
            Self::Remember | Self::SearchTool => true,
            _ => false,
        }
    }

    pub fn requirement(self) -> Requirement {
        use Permit::*;
        let permits: &[Permit] = match self {
            Self::Generate
            | Self::ListConversations
            | Self::GetConversation
            | Self::DeleteConversation => &[Generate],
            Self::Feedback => &[Generate, Models],
            Self::Mcp => &[Generate, Query],
            Self::ListTraces | Self::GetTrace => &[Traces],
            Self::Query => &[Query],
            Self::ListModels
            | Self::GetModel
            | Self::GetResponse
            | Self::DeleteResponse
            | Self::Proxy(_) => &[Models],
            Self::Usage => &[Usage],
            Self::MintToken => &[Tokens],
            _ => return Requirement::UnrestrictedKey,
        };
        Requirement::Permits(permits.to_vec())
    }

    /// A conversation that names a namespace is answered from its documents.
    pub fn grounded_if_asked(self, fields: OwnFields, request: &Request) -> Self {
        match self {
            Self::Proxy(protocol @ (Protocol::Chat | Protocol::Responses | Protocol::Messages))
                if fields.asks_for_documents() || request.header(NAMESPACE_HEADER).is_some() =>
            {
                Self::Grounded(protocol)
            }
            route => route,
        }
    }

    /// Whether its body may name an end user or a prompt, and add guardrails.
    pub fn has_own_fields(self) -> bool {
        matches!(
            self,
            Self::Generate
                | Self::Remember
                | Self::Guard
                | Self::Proxy(_)
                | Self::RunAgent
                | Self::RunWorkflow
                | Self::ResumeRun
        )
    }

    pub fn strings(self) -> Strings {
        if matches!(self, Self::StoreDocuments | Self::Guard) {
            Strings::AreText
        } else {
            Strings::MayHoldJson
        }
    }

    pub fn body_limit(self) -> usize {
        match self {
            Self::PutFile => whorl_files::LARGEST_FILE,
            Self::Proxy(_) | Self::RunAgent | Self::StoreDocuments => 32 << 20,
            Self::DeleteDocuments | Self::Guard | Self::BeginEval => 10 << 20,
            _ => USUAL_BODY_LIMIT,
        }
    }
}
