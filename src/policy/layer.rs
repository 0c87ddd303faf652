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
    /// The commit that created it. A session tells by this whether a name is still its caller.
    pub born: u64,
    pub expires_at: Time,
    pub read_only: bool,
    /// What its layer has, known without reading that.
    pub has_conditions: bool,
    pub has_limit: bool,
    /// `None` if it restricts nothing, as with most credentials.
    pub layer: Option<Arc<Layer>>,
}

impl Named for Party {
    #[inline(always)]
    fn name(&self) -> &str {
        &self.name
    }
}

#[derive(Clone)]
pub(crate) struct Layer {
    pub access: Option<Access>,
    pub sieve: Option<Sieve>,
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
    pub fn bare(name: Name, born: u64) -> Self {
        Self {
            name,
            parent: NONE,
            born,
            expires_at: Time::NEVER,
            read_only: false,
            has_conditions: false,
            has_limit: false,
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
            read_only: self.read_only,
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
            .flat_map(|matcher| matcher.exact.ids())
    }
}
