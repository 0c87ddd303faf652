//! From a snapshot back to a document.

use super::Snapshot;
use super::delta::Item;
use crate::document::{Document, Map, Org};
use crate::value::name::DEFAULT_ORG;
use crate::value::{Name, Section};

impl Snapshot {
    pub fn export(&self) -> Document {
        let mut document = self.export_sections(|_| true);
        // It exists without being declared.
        if document.orgs.get(DEFAULT_ORG) == Some(&Org::default()) {
            document.orgs.shift_remove(DEFAULT_ORG);
        }
        document
    }

    /// The settings, and the items of the sections that are wanted.
    pub fn export_sections(&self, wanted: impl Fn(Section) -> bool) -> Document {
        self.export_named(&|section| {
            if wanted(section) {
                self.names(section)
            } else {
                Vec::new()
            }
        })
    }

    pub fn names(&self, section: Section) -> Vec<&str> {
        match section {
            Section::Orgs => self.orgs.names().collect(),
            Section::Providers => self.providers.names().collect(),
            Section::Tools => self.tools.names().collect(),
            Section::Toolsets => self.toolsets.names().collect(),
            Section::Agents => self.agents.names().collect(),
            Section::Credentials => self.credentials.names().collect(),
            Section::Official | Section::Discovery => Vec::new(),
        }
    }

    /// The settings, and those of these items that exist.
    pub fn export_only(&self, keys: &[(Section, Name)]) -> Document {
        self.export_named(&|section| {
            let here = keys.iter().filter(|(of, _)| *of == section);
            here.map(|(_, name)| name.as_str()).collect()
        })
    }

    fn export_named<'a>(&self, names: &dyn Fn(Section) -> Vec<&'a str>) -> Document {
        let mut document = Document {
            official: self.official.clone(),
            orgs: self.items(names),
            providers: self.items(names),
            tools: self.items(names),
            toolsets: self.items(names),
            agents: self.items(names),
            credentials: self.items(names),
            discovery: (*self.discovery).clone(),
            ..Document::default()
        };
        for toolset in document.toolsets.values_mut() {
            toolset.versions.sort_unstable_keys();
        }
        document
    }

    fn items<'a, T: Item>(&self, names: &dyn Fn(Section) -> Vec<&'a str>) -> Map<Name, T> {
        let mut names = names(T::SECTION);
        names.sort_unstable();
        names
            .into_iter()
            .filter_map(|name| Some((name, T::export(self, name)?)))
            .collect()
    }
}
