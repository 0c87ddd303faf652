//! Layers, grants, rules and entries that are valid for one org.

use serde_json::{Map, Value, json};

use super::super::policy::{Entries, Entry, Policy};
use super::super::value::{Tier, ToolsetName};
use super::values::{self, ORGS, SLUGS, keyword, recase};
use super::{Dice, conditions};

/// What an org can name.
pub struct Scope<'a> {
    pub policy: &'a Policy,
    pub org: &'a str,
    pub tools: Vec<&'a str>,
    pub clock: i64,
}

impl<'a> Scope<'a> {
    /// Without an org, it has the tools that every org can name.
    pub fn new(policy: &'a Policy, org: Option<&'a str>, clock: i64) -> Self {
        let org = org.unwrap_or_default();
        let seen = policy.tools.iter().filter(|(_, tool)| tool.exists_for(org));
        Scope {
            policy,
            org,
            tools: seen.map(|(name, _)| name.as_str()).collect(),
            clock,
        }
    }

    pub fn pattern(&self, dice: &mut Dice) -> String {
        if self.tools.is_empty() {
            return "get_*".into();
        }
        let tool = dice.pick(&self.tools);
        if dice.chance(40) {
            values::wildcard(dice, tool)
        } else {
            tool.into()
        }
    }

    pub fn agent(&self, dice: &mut Dice) -> Value {
        let mut agent = self.layer(dice, 60);
        if self.org != "default" || dice.chance(30) {
            agent["org"] = self.org.into();
        }
        agent
    }

    pub fn credential(&self, dice: &mut Dice, agent: &str) -> Value {
        let mut credential = self.layer(dice, 40);
        credential["agent"] = agent.into();
        dice.maybe(35, &mut credential, "read_only", |d| d.chance(70));
        dice.maybe(15, &mut credential, "expires_at", |d| {
            values::expiry(d, self.clock)
        });
        credential
    }

    /// `strict` is the chance of an access, and scales the other limits. Three strict layers
    /// would deny nearly everything.
    pub fn layer(&self, dice: &mut Dice, strict: usize) -> Value {
        let mut layer = json!({});
        dice.maybe(strict, &mut layer, "access", |d| self.access(d));
        dice.maybe(strict * 2 / 3, &mut layer, "provider_rules", |d| {
            self.rules(d)
        });
        dice.maybe(strict / 2, &mut layer, "conditions", |d| {
            d.several(0, 3, |d| conditions::condition(d, self))
        });
        dice.maybe(strict / 3, &mut layer, "calls_per_hour", |d| {
            d.pick(&[0, 1, 2, 3, 5, 10, 30, 100, 1000, 100_000])
        });
        layer
    }

    fn access(&self, dice: &mut Dice) -> Value {
        let restricted = dice.chance(70);
        let mut access =
            json!({ "mode": recase(dice, if restricted { "RESTRICTED" } else { "ALL" }) });
        if restricted {
            dice.maybe(65, &mut access, "tools", |d| {
                d.several(0, 4, |d| self.tool_grant(d))
            });
            dice.maybe(80, &mut access, "toolsets", |d| {
                d.several(0, 4, |d| self.toolset_grant(d))
            });
        }
        dice.maybe(25, &mut access, "deny", |d| {
            d.several(0, 2, |d| self.pattern(d))
        });
        dice.maybe(15, &mut access, "kinds", values::kinds);
        access
    }

    pub fn tool_grant(&self, dice: &mut Dice) -> Value {
        let pattern = self.pattern(dice);
        self.grant_of(dice, &pattern)
    }

    pub fn grant_of(&self, dice: &mut Dice, pattern: &str) -> Value {
        if !dice.chance(25) {
            return json!(pattern);
        }
        let mut grant = json!({ "tool": pattern });
        dice.maybe(80, &mut grant, "expires_at", |d| {
            values::expiry(d, self.clock)
        });
        grant
    }

    fn toolset_grant(&self, dice: &mut Dice) -> Value {
        match dice.one(self.policy.toolsets.keys()) {
            Some(name) if !dice.chance(15) => self.grant_on(dice, name),
            // A foreign toolset need not exist, and an edit may create it later.
            _ => {
                let org = dice.one(ORGS.into_iter().filter(|org| *org != self.org));
                let (org, slug) = (org.unwrap_or_default().into(), dice.pick(&SLUGS).into());
                self.grant_on(dice, &ToolsetName { org, slug })
            }
        }
    }

    pub fn grant_on(&self, dice: &mut Dice, name: &ToolsetName) -> Value {
        let known = self
            .policy
            .toolsets
            .get(name)
            .and_then(|all| dice.one(all.versions.keys()));
        let is_own = name.org == self.org;
        let must_pin = !is_own && !self.policy.is_official(&name.org);
        let mut grant = json!({ "toolset": values::toolset_text(dice, name, self.org) });
        if must_pin || dice.chance(40) {
            if let Some(version) = known.filter(|_| is_own || !dice.chance(20)) {
                grant["version"] = values::version_value(dice, version);
            } else if !is_own {
                let version = values::version(dice);
                grant["version"] = values::version_value(dice, &version);
            }
        } else if dice.chance(50) {
            let words: &[&str] = if is_own {
                &["draft", "latest"]
            } else {
                &["latest"]
            };
            grant["version"] = keyword(dice, words).into();
        } else if dice.chance(50) {
            return grant["toolset"].take();
        }
        dice.maybe(50, &mut grant, "via_url_only", |d| d.chance(85));
        dice.maybe(15, &mut grant, "expires_at", |d| {
            values::expiry(d, self.clock)
        });
        grant
    }

    pub fn rules(&self, dice: &mut Dice) -> Value {
        let providers = || self.policy.providers.keys().map(String::as_str);
        let mut rules = json!({});
        dice.maybe(25, &mut rules, "only", |d| d.some(65, providers()));
        dice.maybe(25, &mut rules, "exclude", |d| d.some(25, providers()));
        dice.maybe(35, &mut rules, "max_price", values::price);
        dice.maybe(25, &mut rules, "min_tier", values::tier);
        dice.maybe(20, &mut rules, "min_quality", values::quality);
        rules
    }

    pub fn entry(&self, dice: &mut Dice) -> Value {
        if !dice.chance(60) {
            return dice.pick(&[json!({}), Value::Null]);
        }
        let mut entry = self.rules(dice);
        dice.maybe(75, &mut entry, "on_empty", |d| {
            keyword(
                d,
                &["FAIL", "FALLBACK_BEST", "FALLBACK_BEST", "FALLBACK_BEST"],
            )
        });
        entry
    }

    pub fn entries(&self, dice: &mut Dice, percent: usize) -> Value {
        let tools = dice.some(percent, self.tools.iter().copied());
        if dice.chance(25) {
            return json!(tools);
        }
        Value::Object(
            tools
                .into_iter()
                .map(|tool| (tool.into(), self.entry(dice)))
                .collect(),
        )
    }

    /// The same entries in other words, and with the chance `change` of differing in each.
    /// `via_url_only` and published versions both turn on which entries are the same.
    pub fn entries_like(&self, dice: &mut Dice, entries: &Entries, change: usize) -> Value {
        let mut like = Map::new();
        for (tool, entry) in entries {
            if !dice.chance(change) {
                like.insert(tool.clone(), respell(dice, entry));
            } else if dice.chance(70) {
                like.insert(tool.clone(), self.entry(dice));
            }
        }
        if let Some(tool) = dice.one(&self.tools).filter(|_| dice.chance(change)) {
            like.insert(tool.to_string(), self.entry(dice));
        }
        Value::Object(like)
    }
}

fn respell(dice: &mut Dice, Entry { rules, falls_back }: &Entry) -> Value {
    let mut entry = json!({});
    if let Some(only) = &rules.only {
        let mut providers = dice.some(100, only);
        providers.extend(dice.some(20, only));
        entry["only"] = json!(providers);
    }
    if !rules.exclude.is_empty() || dice.chance(20) {
        entry["exclude"] = json!(dice.some(100, &rules.exclude));
    }
    if let Some(price) = &rules.max_price {
        let asset = if price.is_free() {
            dice.pick(&["usd", "EUR"])
        } else {
            &price.asset
        };
        entry["max_price"] = json!(format!("{} {asset}", price.amount.normalize()));
    }
    if rules.min_tier != Tier::New || dice.chance(20) {
        let tier = ["NEW", "ESTABLISHED", "TRUSTED"][rules.min_tier as usize];
        entry["min_tier"] = recase(dice, tier).into();
    }
    if rules.min_quality.is_some() || dice.chance(10) {
        entry["min_quality"] = json!(rules.min_quality);
    }
    if *falls_back || dice.chance(20) {
        entry["on_empty"] = recase(dice, if *falls_back { "FALLBACK_BEST" } else { "FAIL" }).into();
    }
    entry
}
