//! Whole documents, built a section at a time so that each names only what exists.

use std::collections::BTreeSet;

use semver::Version;
use serde_json::{Value, json};

use super::super::START;
use super::super::policy::{self, Policy};
use super::super::value::ToolsetName;
use super::Dice;
use super::layers::Scope;
use super::values::{self, CALLERS, CATEGORIES, ORGS, PROVIDERS, SLUGS, keyword};

/// What a document has many of. It has one at most, or brute force would take too long.
#[derive(Clone, Copy, PartialEq)]
pub enum Many {
    Nothing,
    /// And offers on one tool.
    Providers,
    /// And tool grants on one layer.
    Tools,
    /// All holding one tool, and granted on one layer.
    Toolsets,
    Versions,
    Callers,
}

struct Builder {
    document: Value,
    many: Many,
    size: usize,
}

pub fn document(dice: &mut Dice) -> Value {
    let kinds = [
        Many::Providers,
        Many::Tools,
        Many::Toolsets,
        Many::Versions,
        Many::Callers,
    ];
    let many = if dice.chance(8) {
        dice.pick(&kinds)
    } else {
        Many::Nothing
    };
    sized(dice, many)
}

pub fn sized(dice: &mut Dice, many: Many) -> Value {
    let size = dice.pick(&[63, 64, 65, 66, 70, 129, 256, 257, 260, 300]);
    let mut builder = Builder {
        document: json!({ "format": 1 }),
        many,
        size,
    };
    builder.orgs_and_providers(dice);
    builder.tools(dice);
    builder.toolsets(dice);
    builder.callers(dice);
    builder.document
}

impl Builder {
    fn so_far(&self) -> Policy {
        Policy::parse(&self.document).expect("generated sections are well formed")
    }

    /// Names past the small pool, if this is what the document has many of.
    fn extra(&self, of: Many, prefix: &str) -> Vec<String> {
        let count = if self.many == of { self.size } else { 0 };
        (0..count).map(|n| format!("{prefix}{n}")).collect()
    }

    fn orgs_and_providers(&mut self, dice: &mut Dice) {
        let orgs = dice.some(45, ORGS);
        for org in &orgs {
            self.document["orgs"][org] = dice.pick(&[json!({}), Value::Null]);
        }
        dice.maybe(75, &mut self.document, "official", |d| {
            d.one(orgs).unwrap_or("default")
        });
        let mut providers = dice.some(55, PROVIDERS.map(String::from));
        providers.extend(self.extra(Many::Providers, "v"));
        for name in providers {
            self.document["providers"][name] = provider(dice);
        }
    }

    fn tools(&mut self, dice: &mut Dice) {
        let policy = self.so_far();
        let count = match self.many {
            // Twice the size can pass the longest page.
            Many::Tools => self.size * dice.pick(&[1, 1, 1, 2]),
            _ if dice.chance(3) => dice.between(24, 40),
            _ => dice.between(1, 8),
        };
        let mut names = Vec::new();
        while names.len() < count {
            let name = values::tool_name(dice, &names);
            if !names.contains(&name) {
                self.document["tools"][&name] = tool(dice, &policy);
                names.push(name);
            }
        }
        if self.many == Many::Providers {
            let offers = offers(dice, &policy, 100);
            self.document["tools"][&names[0]] = json!({ "kind": "read", "offers": offers });
        }
        dice.maybe(70, &mut self.document, "discovery", |dice| {
            let mut discovery = json!({});
            dice.maybe(40, &mut discovery, "mode", |d| {
                keyword(d, &["auto", "full", "search"])
            });
            dice.maybe(70, &mut discovery, "threshold", |d| d.below(6));
            dice.maybe(70, &mut discovery, "core", |d| d.some(30, names));
            discovery
        });
    }

    fn toolsets(&mut self, dice: &mut Dice) {
        let policy = self.so_far();
        let crowded = dice.one(policy.orgs.keys());
        for org in policy.orgs.keys() {
            let scope = Scope::new(&policy, Some(org), START);
            let mut slugs = dice.some(35, SLUGS.map(String::from));
            if Some(org) == crowded {
                slugs.extend(self.extra(Many::Toolsets, "s"));
                slugs.extend((self.many == Many::Versions).then(|| "long".into()));
            }
            for slug in slugs {
                let mut versions = BTreeSet::from_iter(dice.several(0, 4, values::version));
                if slug == "long" {
                    versions.extend((0..self.size as u64).map(|n| Version::new(n / 16, n % 16, 0)));
                }
                let name = ToolsetName {
                    org: org.clone(),
                    slug,
                };
                let key = values::toolset_text(dice, &name, "default");
                self.document["toolsets"][key] = self.toolset(dice, &scope, &versions);
            }
        }
    }

    fn toolset(&self, dice: &mut Dice, scope: &Scope, versions: &BTreeSet<Version>) -> Value {
        let is_one_of_many = self.many == Many::Toolsets;
        let mut draft = scope.entries(dice, if is_one_of_many { 15 } else { 65 });
        if let Some(&shared) = scope.tools.first().filter(|_| is_one_of_many) {
            match &mut draft {
                Value::Array(names) if names.iter().any(|name| name == shared) => {}
                Value::Array(names) => names.push(shared.into()),
                entries => entries[shared] = scope.entry(dice),
            }
        }
        let entries = policy::entries(&draft).expect("generated entries are well formed");
        let mut toolset = json!({});
        dice.maybe(92, &mut toolset, "draft", |_| draft);
        dice.maybe(85, &mut toolset, "public", |d| d.chance(90));
        dice.maybe(20, &mut toolset, "description", |_| "Tools for daily work.");
        for version in versions {
            let mut published = json!({ "tools": scope.entries_like(dice, &entries, 25) });
            dice.maybe(30, &mut published, "public", |d| d.chance(30));
            toolset["versions"][values::version_text(dice, version)] = published;
        }
        toolset
    }

    fn callers(&mut self, dice: &mut Dice) {
        let policy = self.so_far();
        let scopes = policy
            .orgs
            .keys()
            .map(|org| Scope::new(&policy, Some(org), START));
        let scopes = Vec::from_iter(scopes);
        for scope in &scopes {
            dice.maybe(60, &mut self.document["orgs"], scope.org, |d| {
                scope.layer(d, 40)
            });
        }

        let mut agents = Vec::new();
        let mut names = vec![CALLERS[0].to_string()];
        names.extend(dice.some(35, CALLERS[1..].iter().map(|name| name.to_string())));
        names.extend(self.extra(Many::Callers, "agent"));
        for name in names {
            let scope = &scopes[dice.below(scopes.len())];
            let mut agent = scope.agent(dice);
            if agents.is_empty() && matches!(self.many, Many::Tools | Many::Toolsets) {
                agent["access"] = self.many_grants(dice, scope);
            }
            self.document["agents"][&name] = agent;
            agents.push((name, scope));
        }

        let mut names = dice.some(35, CALLERS.map(String::from));
        names.extend(self.extra(Many::Callers, "key"));
        for name in names {
            let (agent, scope) = dice.pick(&agents);
            self.document["credentials"][name] = scope.credential(dice, &agent);
        }
    }

    fn many_grants(&self, dice: &mut Dice, scope: &Scope) -> Value {
        let mut access = json!({ "mode": "RESTRICTED" });
        if self.many == Many::Tools {
            let tools = dice.some(95, &scope.tools);
            access["tools"] = tools
                .into_iter()
                .map(|tool| scope.grant_of(dice, tool))
                .collect();
        } else {
            let names = dice.some(97, scope.policy.toolsets.keys());
            access["toolsets"] = names
                .into_iter()
                .map(|name| scope.grant_on(dice, name))
                .collect();
        }
        access
    }
}

pub fn provider(dice: &mut Dice) -> Value {
    let mut provider = json!({});
    dice.maybe(70, &mut provider, "tier", values::tier);
    dice.maybe(70, &mut provider, "quality", values::quality);
    dice.maybe(20, &mut provider, "enabled", |d| d.chance(50));
    dice.maybe(10, &mut provider, "payee", |_| {
        format!("0x{}", "aB".repeat(20))
    });
    provider
}

pub fn tool(dice: &mut Dice, policy: &Policy) -> Value {
    let mut tool = json!({});
    dice.maybe(90, &mut tool, "kind", |d| {
        keyword(
            d,
            &["read", "read", "read", "spend", "write", "destructive"],
        )
    });
    dice.maybe(50, &mut tool, "category", |d| d.pick(&CATEGORIES));
    dice.maybe(12, &mut tool, "private_to", |d| {
        d.one(policy.orgs.keys()).cloned()
    });
    dice.maybe(12, &mut tool, "enabled", |d| d.chance(50));
    dice.maybe(60, &mut tool, "offers", |d| offers(d, policy, 70));
    dice.maybe(20, &mut tool, "description", |d| {
        d.pick(&[Some("Get the weather."), None])
    });
    dice.maybe(
        10,
        &mut tool,
        "input_schema",
        |_| json!({ "type": "object" }),
    );
    tool
}

pub fn offers(dice: &mut Dice, policy: &Policy, percent: usize) -> Vec<Value> {
    // A shared price makes the ties that tier, quality and name must break.
    let usual = values::price(dice);
    let mut offers = Vec::new();
    for provider in dice.some(percent, policy.providers.keys()) {
        let price = if dice.chance(35) {
            usual.clone()
        } else {
            values::price(dice)
        };
        let mut offer = json!({ "provider": provider, "price": price });
        dice.maybe(15, &mut offer, "available", |d| d.chance(30));
        offers.push(offer);
    }
    offers
}
