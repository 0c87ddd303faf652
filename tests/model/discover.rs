//! Tool lists, and browsing with a blank query.

use serde_json::{Value, json};

use super::decide::Session;
use super::policy::Entries;
use super::value::{Discovery, META_TOOLS, Pick, toolset_name};

impl<'a> Session<'a> {
    pub fn callable(&self) -> Vec<&'a str> {
        let mut tools = self.held();
        tools.retain(|tool| self.permit(tool).is_some());
        tools
    }

    pub fn advertised(&self) -> Vec<&'a str> {
        let searches = match self.query.discovery.unwrap_or(self.policy.discovery) {
            Discovery::Full => false,
            Discovery::Search => true,
            Discovery::Auto => {
                let admitted = self
                    .held()
                    .into_iter()
                    .filter(|tool| self.admit(tool).is_ok());
                admitted.count() as u64 > self.policy.threshold
            }
        };
        if !searches {
            return self.callable();
        }
        let is_native = |tool: &&str| {
            self.policy.core.iter().any(|core| core == tool)
                || self
                    .query
                    .toolsets
                    .iter()
                    .any(|name| name == "all" || self.holds(name, tool))
        };
        META_TOOLS
            .into_iter()
            .chain(self.callable().into_iter().filter(is_native))
            .collect()
    }

    pub fn browse(&self, toolset: Option<&str>, offset: Option<u64>, limit: Option<u64>) -> Value {
        let mut tools = self.callable();
        tools.retain(|tool| toolset.is_none_or(|name| self.holds(name, tool)));
        let (offset, limit) = (offset.unwrap_or(0), limit.unwrap_or(25).min(500));
        let page = Vec::from_iter(tools.iter().skip(offset as usize).take(limit as usize));
        json!({ "tools": page, "total": tools.len() })
    }

    fn holds(&self, toolset: &str, tool: &str) -> bool {
        self.named(toolset)
            .is_some_and(|entries| entries.contains_key(tool))
    }

    fn named(&self, text: &str) -> Option<&'a Entries> {
        let text = text.to_ascii_lowercase();
        let mut name = toolset_name(&text, self.org)?;
        if !text.contains('/') && !self.policy.toolsets.contains_key(&name) {
            name.org = self.policy.official.clone()?;
        }
        if name.org == self.org {
            self.policy.own_entries(&name, &Pick::Draft)
        } else {
            self.policy.public_entries(&name, &Pick::Latest)
        }
    }
}
