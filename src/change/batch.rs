//! Applying edits in order, to the items that they touch and no others.

use super::removal::{Lapsed, Links};
use super::{Edit, Fields, Item};
use crate::document::record::{NULL_IN_PATCH, Record};
use crate::document::{Agent, Credential, Org, Patch, Provider, Published, Tool, Toolset};
use crate::policy::Snapshot;
use crate::policy::delta::{self, Delta};
use crate::problem::{Place, PolicyError, Problem, Problems};
use crate::value::name::DEFAULT_ORG;
use crate::value::text::Quoted;
use crate::value::{Name, Section, Version};

pub(super) fn stage(base: &Snapshot, edits: Vec<Edit>) -> Result<Delta, PolicyError> {
    let removes = edits.iter().any(|edit| matches!(edit, Edit::Remove { .. }));
    let mut batch = Batch {
        base,
        delta: Delta::default(),
        links: removes.then(Links::default),
        lapsed: Lapsed::default(),
    };
    let mut problems = Problems::default();
    for edit in edits {
        if let Err(problem) = batch.apply(edit) {
            problems.add(|| problem);
        }
    }
    problems.finish().map(|()| batch.finish())
}

pub(super) struct Batch<'a> {
    pub base: &'a Snapshot,
    pub delta: Delta,
    /// Kept only if the batch removes anything.
    pub links: Option<Links>,
    pub lapsed: Lapsed,
}

/// An item that may belong to another, and then cannot be moved.
pub(super) trait Owned: delta::Item + Record {
    /// The field that names the owner.
    const OWNER: &str = "";

    fn owner(&self) -> Option<&Name> {
        None
    }

    fn stored_owner<'a>(_: &'a Snapshot, _name: &str) -> Option<&'a Name> {
        None
    }
}

impl Owned for Org {}
impl Owned for Provider {}
impl Owned for Tool {}

impl Owned for Agent {
    const OWNER: &str = "org";

    fn owner(&self) -> Option<&Name> {
        Some(&self.org)
    }

    fn stored_owner<'a>(base: &'a Snapshot, name: &str) -> Option<&'a Name> {
        Some(&base.orgs[base.agents.named(name)?.parent].name)
    }
}

impl Owned for Credential {
    const OWNER: &str = "agent";

    fn owner(&self) -> Option<&Name> {
        Some(&self.agent)
    }

    fn stored_owner<'a>(base: &'a Snapshot, name: &str) -> Option<&'a Name> {
        Some(&base.agents[base.credentials.named(name)?.parent].name)
    }
}

pub(super) fn refuse(place: Place, message: impl Into<String>, help: &str) -> Problem {
    Problem::new(place, message, Some(help.into()))
}

impl Batch<'_> {
    fn apply(&mut self, edit: Edit) -> Result<(), Problem> {
        let section = edit.section();
        if let Edit::Put { name, .. } | Edit::Patch { name, .. } = &edit {
            self.settle(section, name);
        }
        let qualified = |toolset: Name| Name::qualified(&toolset, DEFAULT_ORG);
        let name = match edit {
            Edit::Put { name, value } => match value {
                Item::Org(value) => self.put(name, *value),
                Item::Provider(value) => self.put(name, *value),
                Item::Tool(value) => self.put(name, *value),
                Item::Agent(value) => self.put(name, *value),
                Item::Credential(value) => self.put(name, *value),
            },
            Edit::Patch { name, value } => match value {
                Fields::Org(patch) => self.patch(name, *patch),
                Fields::Provider(patch) => self.patch(name, *patch),
                Fields::Tool(patch) => self.patch(name, *patch),
                Fields::Agent(patch) => self.patch(name, *patch),
                Fields::Credential(patch) => self.patch(name, *patch),
            },
            Edit::Remove {
                section: Section::Toolsets,
                name,
            } => return self.remove(section, &qualified(name)),
            Edit::Remove { name, .. } => return self.remove(section, &name),
            Edit::Draft { toolset, tools } => {
                let name = qualified(toolset);
                self.delta.open::<Toolset>(self.base, &name);
                self.delta
                    .toolsets
                    .written
                    .entry(name.clone())
                    .or_default()
                    .draft = tools;
                Ok(name)
            }
            Edit::Publish {
                toolset,
                version,
                public,
            } => self.publish(qualified(toolset), version, public),
            Edit::Share {
                toolset,
                version,
                public,
            } => self.share(qualified(toolset), version, public),
        }?;
        if let Some(links) = &mut self.links {
            links.note(&self.delta, section, name);
        }
        Ok(())
    }

    /// The owner of an item as it now stands.
    pub fn owner<T: Owned>(&mut self, name: &Name) -> Option<&Name> {
        let changes = T::changes(&mut self.delta);
        match changes.written.get(name) {
            Some(item) => item.owner(),
            None if changes.removed.contains(name) => None,
            None => T::stored_owner(self.base, name),
        }
    }

    fn put<T: Owned>(&mut self, name: Name, value: T) -> Result<Name, Problem> {
        keep_owner(&name, self.owner::<T>(&name), &value)?;
        T::changes(&mut self.delta)
            .written
            .insert(name.clone(), value);
        Ok(name)
    }

    fn patch<T: Owned>(&mut self, name: Name, patch: Patch<T>) -> Result<Name, Problem> {
        if let Some(field) = patch.cleared() {
            let place = Place::of(T::SECTION, &name).key(&field);
            return Err(refuse(place, format!("{field:?} is null"), NULL_IN_PATCH));
        }
        let item = self.existing::<T>(&name, "put it first")?;
        let owner = item.owner().cloned();
        patch.apply_to(item);
        keep_owner(&name, owner.as_ref(), item).map(|()| name)
    }

    fn publish(&mut self, name: Name, version: Version, public: bool) -> Result<Name, Problem> {
        let toolset = self.existing::<Toolset>(&name, "give it a draft first")?;
        if toolset.versions.contains_key(&version) {
            let message = format!("version {version} is published already");
            return Err(refuse(
                version_place(&name, &version),
                message,
                "publish a new version",
            ));
        }
        let tools = toolset.draft.clone();
        toolset
            .versions
            .insert(version, Published { tools, public });
        Ok(name)
    }

    fn share(
        &mut self,
        name: Name,
        version: Option<Version>,
        public: bool,
    ) -> Result<Name, Problem> {
        let toolset = self.existing::<Toolset>(&name, "give it a draft first")?;
        let Some(version) = version else {
            toolset.public = public;
            return Ok(name);
        };
        let published = toolset.versions.get_mut(&version).ok_or_else(|| {
            let message = format!("{} has no version {version}", Quoted(&name));
            refuse(version_place(&name, &version), message, "publish it first")
        })?;
        published.public = public;
        Ok(name)
    }

    fn existing<T: delta::Item>(&mut self, name: &Name, help: &str) -> Result<&mut T, Problem> {
        let missing = || {
            refuse(
                Place::of(T::SECTION, name),
                format!("{} does not exist", Quoted(name)),
                help,
            )
        };
        self.delta.open(self.base, name).ok_or_else(missing)
    }
}

fn version_place(toolset: &str, version: &Version) -> Place {
    Place::of(Section::Toolsets, toolset)
        .key("versions")
        .key(&version.to_string())
}

/// Open sessions would otherwise carry on under another tenant's rights.
fn keep_owner<T: Owned>(name: &str, owner: Option<&Name>, item: &T) -> Result<(), Problem> {
    match owner.filter(|&owner| Some(owner) != item.owner()) {
        None => Ok(()),
        Some(owner) => Err(refuse(
            Place::of(T::SECTION, name).key(T::OWNER),
            format!(
                "{} belongs to the {} {}",
                Quoted(name),
                T::OWNER,
                Quoted(owner)
            ),
            "name that one here; to move it, remove it first",
        )),
    }
}
