//! What an explanation holds.

use serde::{Deserialize, Serialize};

use crate::decide::{Detail, Door};
use crate::rules::Reason;
use crate::value::{Name, Price, Source, Tier};

/// A decision with its reasons, for an operator or an audit log. Never send it to an agent.
///
/// It holds no argument's value and none of the URL's query, which may be secrets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Explanation {
    /// Whether the call would be permitted.
    pub allow: bool,
    /// The caller, as in `agent scout`.
    pub caller: String,
    /// The URL's path.
    pub url: String,
    /// The tool that was asked for.
    pub tool: String,
    /// The door that it came through.
    pub door: Door,
    /// The revision of the policy.
    pub revision: u64,
    /// What each check found, in order. If the call is denied, the last one failed.
    pub findings: Vec<Finding>,
    /// The tool's offers against the rules, cheapest first, if the call got that far.
    pub offers: Vec<OfferReport>,
    /// The providers of the permit, best first.
    pub providers: Vec<Name>,
    /// Whether the entry's rules were dropped, under `FALLBACK_BEST`.
    pub fallback: bool,
    /// The denial.
    pub denial: Option<Detail>,
    /// What the agent would be told.
    pub message: Option<String>,
    /// What to change so that the check that failed passes.
    pub fix: Option<String>,
}

/// The checks of a decision, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Check {
    /// The caller exists, and has not expired.
    Caller,
    /// The URL is well formed, and found.
    Url,
    /// The view serves the tool.
    View,
    /// A layer allows it.
    Access,
    /// A read-only credential calls a `read`.
    ReadOnly,
    /// `read_tool` runs a `read`.
    Door,
    /// The arguments meet a condition.
    Arguments,
    /// A live offer meets the provider rules.
    Providers,
    /// A required approval was given.
    Approval,
    /// The hourly limits have room.
    Limits,
}

/// As in its serde form, such as `read_only`.
impl std::fmt::Display for Check {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// What one check found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The check.
    pub check: Check,
    /// The layer that it concerns.
    pub source: Option<Source>,
    /// Whether it passed.
    pub passed: bool,
    /// Why, in words. It holds no control characters.
    pub reason: String,
    /// The place in the document of the grant or rule that settled it.
    pub path: Option<String>,
}

/// One offer against the provider rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OfferReport {
    /// Whose offer it is.
    pub provider: Name,
    /// Its price.
    pub price: Price,
    /// The provider's tier.
    pub tier: Tier,
    /// The provider's quality.
    pub quality: Option<f64>,
    /// Whether it is available, from an enabled provider.
    pub live: bool,
    /// Each rule that it fails, with whose rule that is. A dropped entry's are included.
    pub fails: Vec<(Source, Reason)>,
    /// Its place in the document.
    pub path: String,
}
