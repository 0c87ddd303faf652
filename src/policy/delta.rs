//! What a load, a reload or a batch of edits does to a snapshot, still in the document's terms.

use foldhash::HashSet;
use indexmap::IndexSet;

use super::Snapshot;
use crate::document::{Agent, Credential, Discovery, Document, Map, Org, Provider, Tool, Toolset};
use crate::store::{Id, Named, Table};
use crate::value::name::DEFAULT_ORG;
use crate::value::{Name, Section, Source};

/// One section's changes. A name in both parts was removed and then created anew.
#[derive(Default)]
pub(crate) struct Changes<T> {
    pub written: Map<Name, T>,
    pub removed: IndexSet<Name, foldhash::fast::RandomState>,
}

#[derive(Default)]
pub(crate) struct Delta {
    pub official: Option<Option<Name>>,
    pub discovery: Option<Discovery>,
    pub orgs: Changes<Org>,
    pub providers: Changes<Provider>,
    pub tools: Changes<Tool>,
    pub toolsets: Changes<Toolset>,
    pub agents: Changes<Agent>,
    pub credentials: Changes<Credential>,
}

/// A kind of named item in the document.
pub(crate) trait Item: Sized + 'static {
    const SECTION: Section;
    fn changes(delta: &mut Delta) -> &mut Changes<Self>;
    fn exists(base: &Snapshot, name: &str) -> bool;
    fn export(base: &Snapshot, name: &str) -> Option<Self>;
}

macro_rules! items {
    ($($type:ty: $section:ident in $field:ident, $export:expr;)*) => {$(
        impl Item for $type {
            const SECTION: Section = Section::$section;

            fn changes(delta: &mut Delta) -> &mut Changes<Self> {
                &mut delta.$field
            }

            fn exists(base: &Snapshot, name: &str) -> bool {
                base.$field.find(name).is_some()
            }

            fn export(base: &Snapshot, name: &str) -> Option<Self> {
                base.$field.named(name).map(|record| $export(record, base))
            }
        }
    )*};
}

items! {
    Org: Orgs in orgs, |org, _| super::Party::export_org(org);
    Provider: Providers in providers, |provider, _| super::Provider::export(provider);
    Tool: Tools in tools, super::Tool::export;
    Toolset: Toolsets in toolsets, super::Toolset::export;
    Agent: Agents in agents, super::Party::export_agent;
    Credential: Credentials in credentials, super::Party::export_credential;
}

impl<T> Changes<T> {
    fn replacing<R: Named, const N: usize>(old: &Table<R, N>, written: Map<Name, T>) -> Self {
        let gone = old.names().filter(|&name| !written.contains_key(name));
        let removed = gone.map(Name::from).collect();
        Self { written, removed }
    }

    /// The names that exist before and not after.
    pub fn gone(&self) -> impl Iterator<Item = &Name> {
        self.removed
            .iter()
            .filter(|&name| !self.written.contains_key(name))
    }
}

impl Delta {
    /// What turns `base` into the document.
    pub fn replacing(base: &Snapshot, mut document: Document) -> Self {
        document.orgs.entry(DEFAULT_ORG.into()).or_default();
        let mut toolsets = Changes::replacing(&base.toolsets, document.toolsets);
        toolsets.removed.retain(|name| {
            let (org, slug) = name.org_and_slug();
            org != DEFAULT_ORG || !toolsets.written.contains_key(slug)
        });
        Self {
            official: Some(document.official),
            discovery: Some(document.discovery),
            orgs: Changes::replacing(&base.orgs, document.orgs),
            providers: Changes::replacing(&base.providers, document.providers),
            tools: Changes::replacing(&base.tools, document.tools),
            toolsets,
            agents: Changes::replacing(&base.agents, document.agents),
            credentials: Changes::replacing(&base.credentials, document.credentials),
        }
    }

    /// An item as it now stands, to be changed. It is compiled again even if it is not.
    pub fn open<T: Item>(&mut self, base: &Snapshot, name: &Name) -> Option<&mut T> {
        let Changes { written, removed } = T::changes(self);
        if !written.contains_key(name) && !removed.contains(name) {
            written.insert(name.clone(), T::export(base, name)?);
        }
        written.get_mut(name)
    }

    /// Opens all that names a tool or a provider which goes, or a tool which becomes private.
    /// Compiling it again then reports each reference that breaks.
    pub(super) fn open_dependents(&mut self, base: &Snapshot) {
        // A whole document, which alone sets this, leaves nothing to open.
        if self.official.is_some() {
            return;
        }
        let hidden = self.tools.written.iter().filter_map(|(name, tool)| {
            let owner = tool.private_to.as_ref()?;
            let (id, old) = base.tools.find(name)?;
            (base.orgs.id(owner) != Some(old.private_to)).then_some(id)
        });
        let gone = self.tools.gone().filter_map(|name| base.tools.id(name));
        let tools: HashSet<Id> = gone.chain(hidden).collect();
        let gone = self
            .providers
            .gone()
            .filter_map(|name| base.providers.id(name));
        let providers: HashSet<Id> = gone.collect();
        if tools.is_empty() && providers.is_empty() {
            return;
        }

        self.discovery
            .get_or_insert_with(|| (*base.discovery).clone());
        let homes: HashSet<Id> = tools.iter().flat_map(|&tool| base.homes(tool)).collect();
        for (id, toolset) in base.toolsets.iter() {
            if homes.contains(&id) || toolset.providers().any(|p| providers.contains(&p)) {
                self.open::<Toolset>(base, &toolset.name);
            }
        }
        for (_, tool) in base.tools.iter().take_while(|_| !providers.is_empty()) {
            if tool.offers().any(|o| providers.contains(&o.provider)) {
                self.open::<Tool>(base, &tool.name);
            }
        }
        for (source, party, layer) in base.layers() {
            let mut named = layer.sieve.iter().flat_map(|sieve| sieve.providers());
            if named.any(|p| providers.contains(&p)) || layer.tools().any(|t| tools.contains(&t)) {
                match source {
                    Source::Org => drop(self.open::<Org>(base, &party.name)),
                    Source::Agent => drop(self.open::<Agent>(base, &party.name)),
                    _ => drop(self.open::<Credential>(base, &party.name)),
                }
            }
        }
    }
}
