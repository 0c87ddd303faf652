//! What the operator may know of a denial, and the agent may not.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Serialize};

use super::ticket::Ticket;
use super::{Denial, Hold};
use crate::rules::Reason;
use crate::value::text::{Plain, Quoted};
use crate::value::{Name, Source};

/// Why a view does not serve a tool, or a layer does not allow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Cause {
    /// The policy has no tool of that name.
    #[error("the policy has no such tool")]
    UnknownTool,
    /// The tool is `private_to` another org.
    #[error("the tool is private to another org")]
    PrivateToAnotherOrg,
    /// The tool has `enabled: false`.
    #[error("the tool is disabled")]
    Disabled,
    /// The draft or version that the URL serves does not hold the tool.
    #[error("the URL's toolset does not hold the tool")]
    NotInVersion,
    /// A parameter of the URL leaves the tool out.
    #[error("a filter in the URL leaves the tool out")]
    FilteredOut,
    /// A description was asked for, and the tool is missing or not callable.
    #[error("the tool is missing or not callable")]
    NotCallable,
    /// The tool's kind is not in the layer's `kinds`.
    #[error("the tool's kind is not allowed")]
    KindNotAllowed,
    /// A pattern in the layer's `deny` matches.
    #[error("a deny pattern matches the tool")]
    Denied,
    /// The layer is `RESTRICTED`, and none of its grants holds.
    #[error("no grant allows the tool")]
    NotGranted,
    /// The credential is `read_only`, and the tool is not a `read`.
    #[error("the credential is read-only")]
    ReadOnly,
}

/// A [`Cause`] that only [`Denial::detail`] shows.
#[derive(Clone, Copy)]
pub struct Withheld(pub(crate) Cause);

/// The rejected offers, which only [`Denial::detail`] works out and shows.
#[derive(Clone)]
pub struct Rejections {
    pub(super) policy: Hold<'static>,
    pub(super) ticket: Ticket,
}

impl fmt::Debug for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl fmt::Debug for Rejections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Rejections {
    /// It depends on the request alone, so it tells the agent nothing of the offers.
    pub(super) fn advice(&self) -> &'static str {
        match self.ticket.is_free_only() {
            true => {
                "Only free offers count through read_tool, and on a free or readonly URL. Try run_tool, or use another tool."
            }
            false => "Use another tool, or ask the operator.",
        }
    }

    fn list(&self) -> Vec<Rejection> {
        let objections = self.ticket.objections(&self.policy);
        let rejections = objections.flat_map(|(provider, source, reasons)| {
            reasons.map(move |reason| Rejection {
                provider: provider.name.clone(),
                reason,
                source,
            })
        });
        rejections.collect()
    }
}

/// One rule that stands in the way of one live offer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rejection {
    /// Whose offer it is.
    pub provider: Name,
    /// Which rule it fails.
    pub reason: Reason,
    /// Whose rule that is.
    pub source: Source,
}

/// All that is known of a denial, for the operator's log. It holds no argument's value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Detail {
    /// The denial's stable code.
    pub code: Cow<'static, str>,
    /// The layer that refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Why the tool is not served or not allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The URL's bad parameter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameter: Option<Name>,
    /// The argument that failed a condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<Name>,
    /// Every rule that stands in the way of a live offer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rejected: Vec<Rejection>,
    /// The seconds until a full limit's hour ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u64>,
}

impl Denial {
    /// The operator's detail. It can name what the caller may not see: never send it to an agent.
    pub fn detail(&self) -> Detail {
        let mut detail = Detail {
            code: self.code().into(),
            retry_after: self.retry_after(),
            ..Detail::default()
        };
        match self {
            Self::UrlInvalid { parameter } => detail.parameter = Some(parameter.clone()),
            Self::ToolNotInToolset { cause, .. } => detail.cause = Some(cause.0),
            Self::ToolNotAllowed { by, cause } => {
                (detail.source, detail.cause) = (Some(*by), Some(cause.0));
            }
            Self::ArgumentNotAllowed { by, failure } => {
                (detail.source, detail.argument) = (Some(*by), Some(failure.argument().into()));
            }
            Self::NoProviderMatchesRules { rejected } => detail.rejected = rejected.list(),
            Self::ApprovalRequired { by } | Self::RateLimited { by, .. } => {
                detail.source = Some(*by)
            }
            _ => {}
        }
        detail
    }
}

/// One line.
impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Plain(&self.code).fmt(f)?;
        self.source
            .iter()
            .try_for_each(|source| write!(f, " by {source}"))?;
        self.cause
            .iter()
            .try_for_each(|cause| write!(f, ": {cause}"))?;
        let mut named = self.parameter.iter().chain(&self.argument);
        named.try_for_each(|name| write!(f, ": {}", Quoted(name)))?;
        for (
            i,
            Rejection {
                provider,
                reason,
                source,
            },
        ) in self.rejected.iter().enumerate()
        {
            let glue = if i == 0 { ':' } else { ',' };
            write!(f, "{glue} {} {reason} by {source}", Quoted(provider))?;
        }
        self.retry_after
            .iter()
            .try_for_each(|seconds| write!(f, " for {seconds} s"))
    }
}
