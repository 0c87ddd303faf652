//! Removing an item, and what goes with it.

use foldhash::{HashMap, HashSet, fast::RandomState};
use indexmap::IndexMap;

use super::batch::{Batch, refuse};
use crate::document::{Access, Agent, Credential, Org, Provider, Tool, Toolset};
use crate::policy::Snapshot;
use crate::policy::delta::{Delta, Item};
use crate::problem::{Place, Problem};
use crate::value::name::DEFAULT_ORG;
use crate::value::text::Quoted;
use crate::value::{Name, Section};

type Key = (Section, Name);

/// What may depend on an org, an agent or a toolset, so that a batch scans once however much it
/// removes. A link can be out of date, so a removal checks each one.
#[derive(Default)]
pub(super) struct Links {
    dependents: HashMap<Key, Vec<Key>>,
    scanned: Vec<Section>,
}

/// What removals have yet to take out of lists, so that a long list is gone through once.
#[derive(Default)]
pub(super) struct Lapsed {
    /// For each layer, the toolsets that it loses, in each way that it can spell them.
    grants: IndexMap<Key, HashSet<Name>, RandomState>,
    /// The tools that went with their org, and so leave `discovery.core`.
    tools: HashSet<Name>,
}

impl Links {
    fn add(&mut self, (section, name): (Section, &str), dependent: (Section, &Name)) {
        let dependents = self.dependents.entry((section, name.into())).or_default();
        dependents.push((dependent.0, dependent.1.clone()));
    }

    /// `org` is the layer's. Where that is not known yet, a bare slug stays bare.
    fn add_grants(&mut self, access: &Access, org: Option<&Name>, layer: (Section, &Name)) {
        for grant in access.toolset_grants() {
            let qualified = org.map(|org| Name::qualified(&grant.toolset, org));
            let toolset = qualified.as_ref().unwrap_or(&grant.toolset);
            self.add((Section::Toolsets, toolset), layer);
        }
    }

    /// Takes in an item that the batch has just written.
    pub fn note(&mut self, delta: &Delta, section: Section, name: Name) {
        let item = (section, &name);
        match section {
            Section::Orgs => self.add_grants(&delta.orgs.written[&name].access, Some(&name), item),
            Section::Toolsets => self.add((Section::Orgs, name.org_and_slug().0), item),
            Section::Tools => {
                let owner = &delta.tools.written[&name].private_to;
                owner
                    .iter()
                    .for_each(|org| self.add((Section::Orgs, org), item));
            }
            Section::Agents => {
                let agent = &delta.agents.written[&name];
                self.add((Section::Orgs, &agent.org), item);
                self.add_grants(&agent.access, Some(&agent.org), item);
            }
            Section::Credentials => {
                let credential = &delta.credentials.written[&name];
                self.add((Section::Agents, &credential.agent), item);
                self.add_grants(&credential.access, None, item);
            }
            _ => {}
        }
    }

    fn scan(&mut self, base: &Snapshot, section: Section) {
        let org = |id| {
            base.orgs
                .get(id)
                .map(|org| (Section::Orgs, org.name.as_str()))
        };
        match section {
            Section::Orgs => {
                let agents = base
                    .agents
                    .iter()
                    .map(|(_, a)| (a.parent, Section::Agents, &a.name));
                let toolsets = base
                    .toolsets
                    .iter()
                    .map(|(_, t)| (t.org, Section::Toolsets, &t.name));
                let tools = base
                    .tools
                    .iter()
                    .map(|(_, t)| (t.private_to, Section::Tools, &t.name));
                for (owner, section, name) in agents.chain(toolsets).chain(tools) {
                    org(owner)
                        .into_iter()
                        .for_each(|org| self.add(org, (section, name)));
                }
            }
            Section::Agents => {
                for (_, credential) in base.credentials.iter() {
                    let agent = &base.agents[credential.parent].name;
                    self.add((section, agent), (Section::Credentials, &credential.name));
                }
            }
            _ => {
                for (source, party, layer) in base.layers() {
                    let (org, item) = (&base.orgs[party.org].name, (source.section(), &party.name));
                    self.add_grants(&layer.written.access, Some(org), item);
                }
            }
        }
    }
}

impl Batch<'_> {
    pub fn remove(&mut self, section: Section, name: &Name) -> Result<(), Problem> {
        match section {
            Section::Providers => drop(self.take::<Provider>(name)),
            Section::Tools => drop(self.take::<Tool>(name)),
            Section::Credentials => drop(self.take::<Credential>(name)),
            Section::Agents => self.remove_agent(name),
            Section::Toolsets => self.remove_toolset(name),
            Section::Orgs if *name == DEFAULT_ORG || self.base.official.as_ref() == Some(name) => {
                let message = format!("the org {} cannot be removed", Quoted(name));
                let help = "the default org and the official one always exist";
                return Err(refuse(Place::of(section, name), message, help));
            }
            Section::Orgs => self.remove_org(name),
            _ => {
                let place = Place::default().key(section.as_str());
                return Err(refuse(
                    place,
                    "a setting has no items to remove",
                    "reload it",
                ));
            }
        }
        Ok(())
    }

    /// Removes the item alone, and tells whether it was there.
    fn take<T: Item>(&mut self, name: &Name) -> bool {
        let changes = T::changes(&mut self.delta);
        let written = changes.written.swap_remove(name).is_some();
        let stored = T::exists(self.base, name) && changes.removed.insert(name.clone());
        written || stored
    }

    fn links(&mut self, section: Section) -> &mut HashMap<Key, Vec<Key>> {
        let links = self.links.get_or_insert_default();
        if !links.scanned.contains(&section) {
            links.scanned.push(section);
            links.scan(self.base, section);
        }
        &mut links.dependents
    }

    /// It forgets them, so that a name which comes and goes is not asked about them again.
    fn dependents(&mut self, section: Section, name: &Name) -> Vec<Key> {
        let dependents = self.links(section).remove(&(section, name.clone()));
        dependents.unwrap_or_default()
    }

    fn remove_agent(&mut self, name: &Name) {
        if self.take::<Agent>(name) {
            for (_, credential) in self.dependents(Section::Agents, name) {
                if self.owner::<Credential>(&credential) == Some(name) {
                    self.take::<Credential>(&credential);
                }
            }
        }
    }

    fn remove_toolset(&mut self, name: &Name) {
        if self.take::<Toolset>(name) {
            let by_name = self.dependents(Section::Toolsets, name);
            // These stay, since the slug may also be that of another org's toolset.
            let slug = (Section::Toolsets, name.org_and_slug().1.into());
            let by_slug = self.links(Section::Toolsets).get(&slug).cloned();
            for (section, layer) in by_name.into_iter().chain(by_slug.unwrap_or_default()) {
                self.revoke(section, &layer, name);
            }
        }
    }

    fn revoke(&mut self, section: Section, layer: &Name, toolset: &Name) {
        let agent = match section {
            Section::Credentials => self.owner::<Credential>(layer).cloned(),
            _ => Some(layer.clone()),
        };
        let org = match section {
            Section::Orgs => agent,
            _ => agent.and_then(|agent| self.owner::<Agent>(&agent).cloned()),
        };
        let (owner, slug) = toolset.org_and_slug();
        let lost = self
            .lapsed
            .grants
            .entry((section, layer.clone()))
            .or_default();
        lost.insert(toolset.clone());
        lost.extend(org.filter(|org| *org == owner).map(|_| slug.into()));
    }

    /// Drops the grants that an item has lost so far. An edit of the item must come after this.
    pub fn settle(&mut self, section: Section, name: &Name) {
        if let Some(lost) = self.lapsed.grants.swap_remove(&(section, name.clone())) {
            self.drop_grants(section, name, &lost);
        }
    }

    /// Ends the batch.
    pub fn finish(mut self) -> Delta {
        let Lapsed { grants, tools } = std::mem::take(&mut self.lapsed);
        for ((section, layer), lost) in grants {
            self.drop_grants(section, &layer, &lost);
        }
        if !tools.is_empty() {
            let discovery = self.delta.discovery.insert((*self.base.discovery).clone());
            discovery.core.retain(|tool| !tools.contains(tool));
        }
        self.delta
    }

    fn drop_grants(&mut self, section: Section, layer: &Name, lost: &HashSet<Name>) {
        let (delta, base) = (&mut self.delta, self.base);
        let access = match section {
            Section::Orgs => delta.open::<Org>(base, layer).map(|it| &mut it.access),
            Section::Agents => delta.open::<Agent>(base, layer).map(|it| &mut it.access),
            _ => delta
                .open::<Credential>(base, layer)
                .map(|it| &mut it.access),
        };
        if let Some(grants) = access.and_then(|access| access.toolsets.as_mut()) {
            grants.retain(|grant| !lost.contains(&grant.toolset));
        }
    }

    fn remove_org(&mut self, org: &Name) {
        if !self.take::<Org>(org) {
            return;
        }
        for (section, name) in self.dependents(Section::Orgs, org) {
            match section {
                Section::Agents if self.owner::<Agent>(&name) == Some(org) => {
                    self.remove_agent(&name)
                }
                Section::Toolsets => self.remove_toolset(&name),
                Section::Tools => {
                    let tool = self.delta.open::<Tool>(self.base, &name);
                    if tool.is_some_and(|tool| tool.private_to.as_ref() == Some(org)) {
                        self.take::<Tool>(&name);
                        self.lapsed.tools.insert(name);
                    }
                }
                _ => {}
            }
        }
    }
}
