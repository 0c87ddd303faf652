//! Orgs, agents and credentials: three layers of one shape.

use std::mem::take;

use super::Condition;
use super::patch::patchable;
use super::record::record;
use crate::value::name::DEFAULT_ORG;
use crate::value::{AccessMode, Kind, Name, Price, Selector, Tier, Time};

/// The fields that orgs, agents and credentials have in common.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Layer {
    pub access: Access,
    pub provider_rules: ProviderRules,
    pub conditions: Vec<Condition>,
    pub calls_per_hour: Option<u64>,
}

/// Defines a layer: its own fields, and then those of [`Layer`].
macro_rules! layer {
    ($(#[doc = $doc:literal])* pub struct $name:ident as $what:literal { $($fields:tt)* }) => {
        patchable! {
            $(#[doc = $doc])*
            pub struct $name as $what {
                $($fields)*
                /// Which tools it allows. Absent, it allows all.
                Restricting access: Access,
                /// Which providers may serve its calls.
                Optional provider_rules: ProviderRules,
                /// Which arguments it allows, and which calls need approval.
                Optional conditions: Vec<Condition>,
                /// The most calls that it permits in one UTC clock hour.
                Optional calls_per_hour: Option<u64>,
            }
        }

        impl $name {
            pub(crate) fn take_layer(&mut self) -> Layer {
                Layer {
                    access: take(&mut self.access),
                    provider_rules: take(&mut self.provider_rules),
                    conditions: take(&mut self.conditions),
                    calls_per_hour: self.calls_per_hour,
                }
            }

            pub(crate) fn with_layer(mut self, layer: Layer) -> Self {
                self.access = layer.access;
                self.provider_rules = layer.provider_rules;
                self.conditions = layer.conditions;
                self.calls_per_hour = layer.calls_per_hour;
                self
            }
        }
    };
}

layer! {
    /// A workspace. Its layer binds all of its agents.
    pub struct Org as "an org" {}
}

layer! {
    /// A caller. Its layer narrows its org's.
    pub struct Agent as "an agent" {
        /// The org that it belongs to.
        Optional org: Name = DEFAULT_ORG.into(),
    }
}

layer! {
    /// A token or key of an agent. Its layer narrows the agent's.
    pub struct Credential as "a credential" {
        /// The agent that it belongs to.
        Required agent: Name,
        /// Whether it is held to `read` tools and free offers.
        Optional read_only: bool,
        /// The instant from which it no longer works.
        Optional expires_at: Option<Time>,
    }
}

record! {
    /// The tools that a layer allows.
    pub struct Access as "access" {
        /// Whether a tool needs a grant.
        Required mode: AccessMode,
        /// Grants of tools. Only under mode `RESTRICTED`.
        Optional tools: Option<Vec<ToolGrant>>,
        /// Grants of toolsets. Only under mode `RESTRICTED`.
        Optional toolsets: Option<Vec<ToolsetGrant>>,
        /// Patterns of tools that are refused whatever is granted.
        Optional deny: Vec<Name>,
        /// The kinds of tool that are allowed. Absent, all are.
        Restricting kinds: Option<Vec<Kind>>,
    }
}

impl Access {
    /// Access to the tools that match these patterns, and to no others.
    pub fn restricted(tools: impl IntoIterator<Item = impl Into<ToolGrant>>) -> Self {
        Self {
            mode: AccessMode::Restricted,
            tools: Some(tools.into_iter().map(Into::into).collect()),
            ..Self::default()
        }
    }

    pub(crate) fn tool_grants(&self) -> &[ToolGrant] {
        self.tools.as_deref().unwrap_or_default()
    }

    pub(crate) fn toolset_grants(&self) -> &[ToolsetGrant] {
        self.toolsets.as_deref().unwrap_or_default()
    }
}

record! {
    /// A grant of the tools that match a pattern. It can be written as the pattern alone.
    pub struct ToolGrant as "a tool grant", shorthand {
        /// A tool's name, in which `*` stands for any run of characters.
        Required tool: Name,
        /// The instant from which it grants nothing.
        Optional expires_at: Option<Time>,
    }
}

impl<N: Into<Name>> From<N> for ToolGrant {
    fn from(pattern: N) -> Self {
        Self {
            tool: pattern.into(),
            expires_at: None,
        }
    }
}

record! {
    /// A grant of a toolset's tools. It can be written as the toolset's name alone.
    pub struct ToolsetGrant as "a toolset grant", shorthand {
        /// `org/slug`, or a bare slug of the caller's own org.
        Required toolset: Name,
        /// Absent, an own toolset's draft or an official one's latest public version.
        /// Any other org's toolset needs an exact version.
        Optional version: Option<Selector>,
        /// Whether it holds only on the toolset's own URLs, which makes its entries' rules binding.
        Optional via_url_only: bool,
        /// The instant from which it grants nothing.
        Optional expires_at: Option<Time>,
    }
}

impl<N: Into<Name>> From<N> for ToolsetGrant {
    fn from(toolset: N) -> Self {
        Self {
            toolset: toolset.into(),
            ..Self::default()
        }
    }
}

/// Defines a type that has the provider rules' fields, and then its own.
macro_rules! provider_rules {
    ($(#[doc = $doc:literal])* pub struct $name:ident as $what:literal { $($fields:tt)* }) => {
        record! {
            $(#[doc = $doc])*
            pub struct $name as $what {
                /// The only providers allowed. Empty, none is; absent, all are.
                Restricting only: Option<Vec<Name>>,
                /// Providers that are never allowed.
                Optional exclude: Vec<Name>,
                /// The most that a call may cost. A paid offer in another asset fails it.
                Optional max_price: Option<Price>,
                /// The lowest tier allowed.
                Optional min_tier: Tier,
                /// The lowest quality allowed, from 0 to 1. An unmeasured provider fails it.
                Optional min_quality: Option<f64>,
                $($fields)*
            }
        }
    };
}
pub(crate) use provider_rules;

provider_rules! {
    /// Which providers may serve a call.
    pub struct ProviderRules as "provider rules" {}
}
