//! Building the next snapshot. Loading, reloading and editing all end here, and so share one
//! validation.

use std::sync::Arc;

use super::check::Check;
use super::delta::{Changes, Delta};
use super::layer::Context;
use super::{Layer, Party, Provider, Snapshot, Tool, Toolset, Traits};
use crate::document::{self, record::twice};
use crate::problem::{Place, PolicyError};
use crate::store::{Id, NONE};
use crate::value::{Name, Section, Source, Time, name};

impl Snapshot {
    /// Compiles what the delta writes, and shares the rest with `self`.
    pub fn commit(&self, mut delta: Delta, revision: u64) -> Result<Self, PolicyError> {
        delta.open_dependents(self);
        let mut commit = Commit {
            base: self,
            next: Self {
                revision,
                births: self.births + 1,
                ..self.clone()
            },
            check: Check::default(),
        };
        // Each section refers only to those before it, but for the orgs' own layers.
        commit.org_names(&delta.orgs, delta.official);
        commit.providers(delta.providers);
        commit.tools(delta.tools);
        commit.toolsets(delta.toolsets);
        commit.orgs(delta.orgs);
        commit.agents(delta.agents);
        commit.credentials(delta.credentials);
        delta
            .discovery
            .into_iter()
            .for_each(|d| commit.discovery(d));
        commit.check.finish().map(|()| commit.next)
    }
}

struct Commit<'a> {
    base: &'a Snapshot,
    next: Snapshot,
    check: Check,
}

impl Commit<'_> {
    fn org_names(&mut self, changes: &Changes<document::Org>, official: Option<Option<Name>>) {
        self.remove_parties(Source::Org, changes);
        for name in changes.written.keys() {
            self.check
                .value(&|| Place::of(Section::Orgs, name), name::check_label(name));
            self.next.orgs.put(Party::bare(name.clone(), 0));
        }
        if let Some(official) = official {
            if let Some(org) = &official {
                self.check
                    .org(&self.next, org, &|| Place::default().key("official"));
            }
            self.next.official = official;
        }
    }

    fn providers(&mut self, changes: Changes<document::Provider>) {
        for name in changes.gone() {
            self.next.providers.remove(0, name);
        }
        for (name, provider) in changes.written {
            self.next
                .providers
                .put(Provider::compile(name, provider, &self.check));
        }
    }

    fn tools(&mut self, changes: Changes<document::Tool>) {
        let gone = changes
            .gone()
            .filter_map(|name| self.next.tools.remove(0, name));
        let mut reworded: Vec<Id> = gone.collect();
        let mut renamed = !reworded.is_empty();
        let new = changes.written.len().saturating_sub(self.next.tools.len());
        self.next.tools.reserve(new);
        for (name, tool) in changes.written {
            let tool = Tool::compile(name, tool, &self.next, &self.check);
            let (id, old) = self.next.tools.put(tool);
            renamed |= old.is_none();
            match old.and_then(|old| Some((old, self.next.tools.get_mut(id)?))) {
                Some((old, new)) => {
                    reworded.extend((old.about != new.about).then_some(id));
                    new.members = old.members;
                }
                None => reworded.push(id),
            }
        }
        if renamed {
            self.next.order = Arc::new(self.next.order.outdated());
        }
        #[cfg(feature = "search")]
        self.next.index.forget(&reworded);
    }

    fn toolsets(&mut self, changes: Changes<document::Toolset>) {
        for name in changes.gone() {
            if let Some(id) = self.next.toolsets.remove(0, name) {
                self.reindex(id, self.base.toolsets.get(id), None);
            }
        }
        for key in changes.written.keys() {
            let bare = key
                .strip_prefix(name::DEFAULT_ORG)
                .and_then(|k| k.strip_prefix('/'));
            if let Some(slug) = bare.filter(|&slug| changes.written.contains_key(slug)) {
                self.check
                    .value::<()>(&|| Place::of(Section::Toolsets, key), Err(twice(slug)));
            }
        }
        for (key, toolset) in changes.written {
            let toolset = Toolset::compile(&key, toolset, &self.next, &self.check);
            let (id, old) = self.next.toolsets.put(toolset.clone());
            self.reindex(id, old.as_ref(), Some(&toolset));
            self.check_versions_kept(&toolset);
        }
    }

    fn reindex(&mut self, id: Id, old: Option<&Toolset>, new: Option<&Toolset>) {
        self.next.update_addresses(id, old, new);
        self.next.update_members(id, old, new);
    }

    fn check_versions_kept(&self, new: &Toolset) {
        // After another error, entries may be missing for that reason alone.
        let old = self.base.toolsets.named(&new.name);
        let Some(old) = old.filter(|_| self.check.is_clean()) else {
            return;
        };
        for version in new.about.versions.keys() {
            if let Some((was, is)) = old.slot(version).zip(new.slot(version))
                && old.export_list(was, self.base) != new.export_list(is, &self.next)
            {
                let message =
                    format!("version {version} is published, so its entries cannot change");
                self.check.fail(
                    &|| new.place(is),
                    message,
                    "publish the change as a new version",
                );
            }
        }
    }

    fn orgs(&mut self, changes: Changes<document::Org>) {
        for (name, mut org) in changes.written {
            let id = self.next.orgs.id(&name).unwrap_or(NONE);
            self.put_party(Source::Org, Party::bare(name, 0), id, org.take_layer());
        }
    }

    fn agents(&mut self, changes: Changes<document::Agent>) {
        self.remove_parties(Source::Agent, &changes);
        for (name, mut agent) in changes.written {
            let at = || Place::of(Section::Agents, &name);
            self.check.value(&at, name::check_id(&name));
            let org = self.check.org(&self.next, &agent.org, &|| at().key("org"));
            let old = (self.base.agents.named(&name))
                .filter(|old| self.base.orgs[old.parent].name == agent.org)
                .filter(|_| !changes.removed.contains(&name));
            let party = Party {
                parent: org.unwrap_or(NONE),
                ..Party::bare(name, old.map_or(self.next.births, |old| old.born))
            };
            self.put_party(
                Source::Agent,
                party,
                org.unwrap_or(NONE),
                agent.take_layer(),
            );
        }
    }

    fn credentials(&mut self, changes: Changes<document::Credential>) {
        self.remove_parties(Source::Credential, &changes);
        for (name, mut credential) in changes.written {
            let at = || Place::of(Section::Credentials, &name);
            self.check.value(&at, name::check_id(&name));
            let agent = self.next.agents.find(&credential.agent);
            if agent.is_none() {
                let known = self.next.agents.names();
                self.check
                    .missing(&|| at().key("agent"), "agent", &credential.agent, known);
            }
            let was = |old: &Party| &self.base.agents[old.parent];
            let old = (self.base.credentials.named(&name))
                .filter(|old| {
                    agent
                        .is_some_and(|(_, is)| was(old).name == is.name && was(old).born == is.born)
                })
                .filter(|_| !changes.removed.contains(&name));
            let (parent, org) = agent.map_or((NONE, NONE), |(id, agent)| (id, agent.parent));
            let party = Party {
                parent,
                traits: Traits::READ_ONLY.when(credential.read_only),
                expires_at: credential.expires_at.unwrap_or(Time::NEVER),
                ..Party::bare(name, old.map_or(self.next.births, |old| old.born))
            };
            self.put_party(Source::Credential, party, org, credential.take_layer());
        }
    }

    fn remove_parties<T>(&mut self, source: Source, changes: &Changes<T>) {
        let parties = self.next.parties_mut(source);
        for name in changes.gone() {
            parties.remove(0, name);
        }
        parties.reserve(changes.written.len().saturating_sub(parties.len()));
    }

    fn put_party(&mut self, source: Source, mut party: Party, org: Id, layer: document::Layer) {
        let (of, check) = (&self.next, &self.check);
        party.org = org;
        party.layer = Layer::compile(source, &party.name, layer, &Context { of, check, org });
        party.traits = party
            .layer
            .iter()
            .fold(party.traits, |own, layer| own | layer.traits(source));
        self.next.parties_mut(source).put(party);
    }

    fn discovery(&mut self, discovery: document::Discovery) {
        for (i, name) in discovery.core.iter().enumerate() {
            let at = || Place::of(Section::Discovery, "core").index(i);
            self.check.tool(&self.next, NONE, name, &at);
        }
        self.next.discovery = Arc::new(discovery);
    }
}
