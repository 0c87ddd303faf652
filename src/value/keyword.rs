//! The closed sets of words. Each is read in any letter case.

use std::{fmt, str::FromStr};

use super::text::{Quoted, choices};
use super::{ValueError, serde_as_text};

macro_rules! keywords {
    ($(
        $(#[$meta:meta])*
        pub enum $name:ident as $what:literal { $($(#[$each:meta])* $variant:ident = $text:literal,)* }
    )*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $(#[$meta])*
        pub enum $name { $($(#[$each])* $variant,)* }

        impl $name {
            /// Every value, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The word as a document spells it.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub(crate) fn find(text: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|word| word.as_str().eq_ignore_ascii_case(text))
            }
        }

        impl FromStr for $name {
            type Err = ValueError;

            fn from_str(text: &str) -> Result<Self, ValueError> {
                Self::find(text).ok_or_else(|| {
                    let message = format!("{} is not {}", Quoted(text), $what);
                    ValueError::new(message, choices(text, &[$($text),*]))
                })
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        serde_as_text!($name, $what);
    )*};
}

keywords! {
    /// What a tool does to the world.
    #[derive(Default)]
    pub enum Kind as "a kind" {
        /// Repeatable, and changes nothing.
        Read = "read",
        /// Uses up credits.
        Spend = "spend",
        /// Changes data.
        Write = "write",
        /// May destroy data. A tool of unknown kind is taken to be this.
        #[default]
        Destructive = "destructive",
    }

    /// How far a provider is trusted. Later variants are higher.
    #[derive(Default)]
    pub enum Tier as "a tier" {
        /// Has no track record.
        #[default]
        New = "NEW",
        /// Has a track record.
        Established = "ESTABLISHED",
        /// Vetted by the operator.
        Trusted = "TRUSTED",
    }

    /// Whether a layer needs a grant for each tool.
    #[derive(Default)]
    pub enum AccessMode as "an access mode" {
        /// Every tool, less what `deny` and `kinds` take away.
        #[default]
        All = "ALL",
        /// Only what is granted.
        Restricted = "RESTRICTED",
    }

    /// What a toolset's entry does when its provider rules leave no offer.
    #[derive(Default)]
    pub enum OnEmpty as "a value of on_empty" {
        /// The call is denied.
        #[default]
        Fail = "FAIL",
        /// The entry's rules are dropped. They are then a preference, never a limit.
        FallbackBest = "FALLBACK_BEST",
    }

    /// What `tools/list` advertises.
    #[derive(Default)]
    pub enum DiscoveryMode as "a discovery mode" {
        /// `Search` for a caller with more tools than the threshold, else `Full`.
        #[default]
        Auto = "auto",
        /// Every callable tool.
        Full = "full",
        /// The meta tools, the core tools, and the toolsets that the URL names.
        Search = "search",
    }

    /// Where a rule comes from.
    #[non_exhaustive]
    pub enum Source as "a source" {
        /// The org's layer.
        Org = "ORG",
        /// The agent's layer.
        Agent = "AGENT",
        /// The entry of the toolset version that the URL serves.
        Toolset = "TOOLSET",
        /// The credential's layer.
        Credential = "CREDENTIAL",
        /// A URL filter, or the `read_tool` door.
        Request = "REQUEST",
    }

    /// A top-level part of the policy document.
    #[non_exhaustive]
    pub enum Section as "a section" {
        /// The name of the official org.
        Official = "official",
        /// The orgs.
        Orgs = "orgs",
        /// The providers.
        Providers = "providers",
        /// The tools.
        Tools = "tools",
        /// The toolsets.
        Toolsets = "toolsets",
        /// The agents.
        Agents = "agents",
        /// The credentials.
        Credentials = "credentials",
        /// The discovery settings.
        Discovery = "discovery",
    }
}

impl Source {
    /// The three layers, in the order in which a call passes them.
    pub(crate) const LAYERS: [Self; 3] = [Self::Org, Self::Agent, Self::Credential];
}
