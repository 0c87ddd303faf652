//! Orgs, agents and credentials, as a snapshot holds them.

use std::sync::Arc;

use super::check::Check;
use super::{Access, Condition, Sieve, Snapshot};
use crate::document::{self, ProviderRules};
use crate::meter::Quota;
use crate::problem::Place;
use crate::store::{Id, NONE, Named};
use crate::value::{Name, Section, Source, Time};

/// An org, an agent or a credential.
#[derive(Clone)]
pub(crate) struct Party {
    pub name: Name,
    /// An agent's org, or a credential's agent.
    pub parent: Id,
    pub org: Id,
    /// The commit that created it. A session tells by this whether a name is still its caller.
    pub born: u64,
    pub expires_at: Time,
    pub traits: Traits,
    /// `None` if it restricts nothing, as with most credentials.
    pub layer: Option<Arc<Layer>>,
}

/// Which checks have anything to do, known without reading the layers or the URL.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits(u32);

impl Traits {
    /// By layer.
    pub const ACCESS: [Self; 3] = [Self(1), Self(2), Self(4)];
    /// By layer.
    pub const SIEVE: [Self; 3] = [Self(512), Self(1024), Self(2048)];
    pub const CONDITIONS: Self = Self(8);
    pub const LIMITS: Self = Self(16);
    /// The credential is `read_only`.
    pub const READ_ONLY: Self = Self(32);
    /// The URL has a filter.
    pub const FILTERED: Self = Self(64);
    /// The URL serves only what is free.
    pub const FREE_URL: Self = Self(128);
    /// The URL serves only reads.
    pub const READ_URL: Self = Self(256);

    #[inline(always)]
    pub fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::default() }
    }

    #[inline(always)]
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOr for Traits {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Named for Party {
    #[inline(always)]
    fn name(&self) -> &str {
        &self.name
    }
}

// What most decisions read comes first, in adjoining cache lines.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct Layer {
    pub sieve: Option<Sieve>,
    pub access: Option<Access>,
    pub conditions: Box<[Condition]>,
    pub quota: Option<Quota>,
    /// For exports, and for the places that explanations point to.
    pub written: Box<document::Layer>,
}

/// What compiling a part of a layer needs.
pub(super) struct Context<'a> {
    pub of: &'a Snapshot,
    pub check: &'a Check,
    /// The org that owns the layer, or `NONE` if that is missing.
    pub org: Id,
}

impl Source {
    /// As it stands in a sentence.
    pub(crate) fn noun(self) -> String {
        self.as_str().to_ascii_lowercase()
    }

    /// The section that holds this source's rules.
    pub(crate) fn section(self) -> Section {
        match self {
            Self::Org => Section::Orgs,
            Self::Agent => Section::Agents,
            Self::Credential => Section::Credentials,
            Self::Toolset | Self::Request => Section::Toolsets,
        }
    }
}

impl Party {
    pub(super) fn bare(name: Name, born: u64) -> Self {
        Self {
            name,
            parent: NONE,
            born,
            expires_at: Time::NEVER,
            org: NONE,
            traits: Traits::default(),
            layer: None,
        }
    }

    fn written(&self) -> document::Layer {
        let layer = self.layer.as_ref();
        layer
            .map(|layer| (*layer.written).clone())
            .unwrap_or_default()
    }

    pub fn export_org(&self) -> document::Org {
        document::Org::default().with_layer(self.written())
    }

    pub fn export_agent(&self, of: &Snapshot) -> document::Agent {
        let org = of.orgs[self.parent].name.clone();
        document::Agent {
            org,
            ..Default::default()
        }
        .with_layer(self.written())
    }

    pub fn export_credential(&self, of: &Snapshot) -> document::Credential {
        let credential = document::Credential {
            agent: of.agents[self.parent].name.clone(),
            read_only: self.traits.has(Traits::READ_ONLY),
            expires_at: Some(self.expires_at).filter(|&time| time != Time::NEVER),
            ..Default::default()
        };
        credential.with_layer(self.written())
    }
}

impl Layer {
    pub(super) fn compile(
        source: Source,
        name: &Name,
        mut from: document::Layer,
        cx: &Context<'_>,
    ) -> Option<Arc<Self>> {
        if from == document::Layer::default() {
            return None;
        }
        let at = |field| Place::of(source.section(), name).key(field);
        let rules = Some(&from.provider_rules).filter(|&rules| *rules != ProviderRules::default());
        let conditions = from.conditions.iter().enumerate();
        Some(Arc::new(Self {
            access: Access::compile(&from.access, &|| at("access"), cx),
            sieve: rules
                .map(|rules| Sieve::compile(rules, &|| at("provider_rules"), cx.of, cx.check)),
            conditions: conditions
                .map(|(i, from)| Condition::compile(from, &|| at("conditions").index(i), cx))
                .collect(),
            quota: (from.calls_per_hour).map(|calls| cx.of.meter.quota(source, name, calls)),
            written: {
                from.access.tools.iter_mut().for_each(Vec::shrink_to_fit);
                from.access.toolsets.iter_mut().for_each(Vec::shrink_to_fit);
                from.provider_rules.exclude.shrink_to_fit();
                Box::new(from)
            },
        }))
    }

    pub(super) fn traits(&self, source: Source) -> Traits {
        let index = Source::LAYERS.iter().position(|&layer| layer == source);
        index.map_or(Traits::default(), |index| {
            Traits::ACCESS[index].when(self.access.is_some())
                | Traits::SIEVE[index].when(self.sieve.is_some())
        }) | Traits::CONDITIONS.when(!self.conditions.is_empty())
            | Traits::LIMITS.when(self.quota.is_some())
    }

    /// The tools that it names exactly.
    pub fn tools(&self) -> impl Iterator<Item = Id> {
        let access = self
            .access
            .iter()
            .flat_map(|a| a.deny.as_deref().into_iter().chain([&a.tools]));
        let conditions = self
            .conditions
            .iter()
            .flat_map(|c| c.tools.iter().chain([&c.except]));
        access
            .chain(conditions)
            .flat_map(|matcher| matcher.exact().map(|(tool, _)| tool))
    }
}
