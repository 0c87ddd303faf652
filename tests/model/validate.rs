//! References, and the toolset grants that are forbidden.

use super::policy::{Entries, Layer, Policy, Rules, ToolsetGrant};
use super::value::{Pick, toolset_name};

impl Policy {
    pub fn is_valid(&self) -> bool {
        let has_org = |org: &String| self.orgs.contains_key(org);
        self.official.iter().all(has_org)
            && self.core.iter().all(|tool| self.tools.contains_key(tool))
            && self.tools.values().all(|tool| {
                let mut offers = tool.offers.iter().flatten();
                tool.private_to.iter().all(has_org)
                    && offers.all(|offer| self.providers.contains_key(&offer.provider))
            })
            && self.toolsets.iter().all(|(name, toolset)| {
                let mut versions = toolset.versions.values();
                has_org(&name.org)
                    && self.entries_are_valid(&toolset.draft, &name.org)
                    && versions.all(|version| self.entries_are_valid(&version.tools, &name.org))
            })
            && self
                .orgs
                .iter()
                .all(|(org, layer)| self.layer_is_valid(layer, org))
            && self
                .agents
                .values()
                .all(|agent| has_org(&agent.org) && self.layer_is_valid(&agent.layer, &agent.org))
            && self.credentials.values().all(|credential| {
                let agent = self.agents.get(&credential.agent);
                agent.is_some_and(|agent| self.layer_is_valid(&credential.layer, &agent.org))
            })
    }

    fn has_tool(&self, name: &str, org: &str) -> bool {
        self.tools
            .get(name)
            .is_some_and(|tool| tool.exists_for(org))
    }

    fn entries_are_valid(&self, entries: &Entries, org: &str) -> bool {
        entries
            .iter()
            .all(|(tool, entry)| self.has_tool(tool, org) && self.rules_are_valid(&entry.rules))
    }

    fn rules_are_valid(&self, rules: &Rules) -> bool {
        let mut named = rules.only.iter().flatten().chain(&rules.exclude);
        named.all(|provider| self.providers.contains_key(provider))
    }

    fn layer_is_valid(&self, layer: &Layer, org: &str) -> bool {
        let access = &layer.access;
        let granted = access.tools.iter().map(|grant| &grant.pattern);
        let conditioned = layer
            .conditions
            .iter()
            .flat_map(|condition| condition.patterns());
        let mut patterns = granted.chain(&access.deny).chain(conditioned);
        patterns.all(|pattern| pattern.contains('*') || self.has_tool(pattern, org))
            && access
                .toolsets
                .iter()
                .all(|grant| self.grant_is_valid(grant, org))
            && self.rules_are_valid(&layer.rules)
    }

    fn grant_is_valid(&self, grant: &ToolsetGrant, org: &str) -> bool {
        let Some(name) = toolset_name(&grant.toolset, org) else {
            return false;
        };
        if name.org == org {
            self.toolsets
                .get(&name)
                .is_some_and(|toolset| match &grant.version {
                    Some(Pick::Version(version)) => toolset.versions.contains_key(version),
                    _ => true,
                })
        } else if self.is_official(&name.org) {
            grant.version != Some(Pick::Draft)
        } else {
            matches!(grant.version, Some(Pick::Version(_)))
        }
    }
}
