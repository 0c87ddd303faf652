//! Checks 1 to 9 of a decision, in order.

use serde_json::Value;

use super::policy::{Access, Entries, Layer, Offer, Policy, Rules, Tool, ToolsetGrant};
use super::url::{self, Path, Query};
use super::value::{Kind, Pick, Price, ToolsetName};
use super::value::{any_matches, has_expired, matches, toolset_name};

pub type Source = &'static str;

#[derive(Clone, Copy)]
pub enum Caller<'a> {
    Agent(&'a str),
    Credential(&'a str),
}

impl<'a> Caller<'a> {
    /// The key and the value by which a step or an answer names this caller.
    pub fn field(self) -> (&'static str, &'a str) {
        match self {
            Caller::Agent(name) => ("agent", name),
            Caller::Credential(name) => ("credential", name),
        }
    }
}

/// `run_tool` has exactly the checks of a direct call.
#[derive(Clone, Copy, PartialEq)]
pub enum Door {
    Direct,
    ReadTool,
}

pub struct Call<'a> {
    pub tool: &'a str,
    pub door: Door,
    pub arguments: &'a Value,
    pub approved: bool,
}

#[derive(Default)]
pub struct Permit<'a> {
    pub providers: Vec<&'a str>,
    pub fallback: bool,
}

pub enum Denial<'a> {
    Plain(&'static str),
    By(&'static str, Source),
    /// Each provider, reason and source.
    NoProviderMatches(Vec<(&'a str, &'static str, Source)>),
    /// With the seconds to wait.
    RateLimited(Source, i64),
}

/// A caller and a URL that passed check 1.
pub struct Session<'a> {
    pub policy: &'a Policy,
    pub org: &'a str,
    /// The org's, the agent's and any credential's, each with its owner's name.
    pub layers: Vec<(Source, &'a str, &'a Layer)>,
    pub read_only: bool,
    pub toolset: Option<(ToolsetName, &'a Entries)>,
    pub query: Query,
    pub now: i64,
}

impl<'a> Session<'a> {
    /// Check 1.
    pub fn open(
        policy: &'a Policy,
        caller: Caller<'a>,
        url: &str,
        now: i64,
    ) -> Result<Self, Denial<'a>> {
        let unknown = || Denial::Plain("UNKNOWN_CALLER");
        let not_found = || Denial::Plain("MCP_URL_NOT_FOUND");

        let (agent_name, credential) = match caller {
            Caller::Agent(name) => (name, None),
            Caller::Credential(name) => {
                let credential = policy.credentials.get(name).ok_or_else(unknown)?;
                (credential.agent.as_str(), Some((name, credential)))
            }
        };
        let agent = policy.agents.get(agent_name).ok_or_else(unknown)?;
        let org = agent.org.as_str();
        let mut layers = vec![
            ("ORG", org, &policy.orgs[org]),
            ("AGENT", agent_name, &agent.layer),
        ];
        if let Some((name, credential)) = credential {
            if has_expired(credential.expires_at, now) {
                return Err(Denial::Plain("CALLER_EXPIRED"));
            }
            layers.push(("CREDENTIAL", name, &credential.layer));
        }

        let (path, query) = url::split(url);
        let query = url::query(query).ok_or(Denial::Plain("MCP_URL_INVALID"))?;
        let toolset = match url::path(path).ok_or_else(not_found)? {
            Path::Root => None,
            Path::Own(slug, pick) => {
                let name = ToolsetName {
                    org: org.into(),
                    slug,
                };
                let entries = policy.own_entries(&name, &pick).ok_or_else(not_found)?;
                Some((name, entries))
            }
            Path::Public(name, pick) => {
                let entries = policy.public_entries(&name, &pick).ok_or_else(not_found)?;
                Some((name, entries))
            }
        };
        let read_only = credential.is_some_and(|(_, credential)| credential.read_only);
        Ok(Session {
            policy,
            org,
            layers,
            read_only,
            toolset,
            query,
            now,
        })
    }

    /// Checks 2 to 9.
    pub fn decide(&self, call: &Call) -> Result<Permit<'a>, Denial<'a>> {
        let kind = self.admit(call.tool)?.kind;
        if call.door == Door::ReadTool && kind != Kind::Read {
            return Err(Denial::Plain("TOOL_NOT_READ_ONLY"));
        }
        self.each_layer("ARGUMENT_NOT_ALLOWED", |layer| {
            let mut applying = layer
                .conditions
                .iter()
                .filter(|c| c.applies(call.tool, kind));
            applying.all(|condition| condition.accepts(call.arguments))
        })?;
        let permit = self.route(call.tool, call.door)?;
        self.each_layer("APPROVAL_REQUIRED", |layer| {
            let mut applying = layer
                .conditions
                .iter()
                .filter(|c| c.applies(call.tool, kind));
            call.approved || applying.all(|condition| !condition.approval)
        })?;
        Ok(permit)
    }

    /// Checks 2 to 4, 7 and 8: a permit if the tool is callable.
    pub fn permit(&self, name: &str) -> Option<Permit<'a>> {
        self.admit(name).ok()?;
        self.route(name, Door::Direct).ok()
    }

    /// Checks 2 to 4.
    pub fn admit(&self, name: &str) -> Result<&'a Tool, Denial<'a>> {
        let served = self
            .policy
            .tools
            .get(name)
            .filter(|tool| self.serves(name, tool));
        let tool = served.ok_or(Denial::Plain("TOOL_NOT_IN_TOOLSET"))?;
        self.each_layer("TOOL_NOT_ALLOWED", |layer| {
            self.allows(&layer.access, name, tool)
        })?;
        if self.read_only && tool.kind != Kind::Read {
            return Err(Denial::By("TOOL_NOT_ALLOWED", "CREDENTIAL"));
        }
        Ok(tool)
    }

    /// The tools that the path holds, in name order. No other can pass check 2.
    pub fn held(&self) -> Vec<&'a str> {
        match self.toolset {
            Some((_, entries)) => entries.keys().map(String::as_str).collect(),
            None => self.policy.tools.keys().map(String::as_str).collect(),
        }
    }

    fn each_layer(
        &self,
        code: &'static str,
        passes: impl Fn(&Layer) -> bool,
    ) -> Result<(), Denial<'a>> {
        match self.layers.iter().find(|(_, _, layer)| !passes(layer)) {
            Some((source, ..)) => Err(Denial::By(code, source)),
            None => Ok(()),
        }
    }

    fn serves(&self, name: &str, tool: &Tool) -> bool {
        let query = &self.query;
        let is_free = tool.kind != Kind::Spend
            && tool
                .offers
                .as_ref()
                .is_none_or(|all| all.iter().any(|o| o.price.is_free()));
        let in_category = |all: &Vec<String>| tool.category.iter().any(|own| all.contains(own));
        tool.enabled
            && tool.exists_for(self.org)
            && self
                .toolset
                .as_ref()
                .is_none_or(|(_, entries)| entries.contains_key(name))
            && query
                .tools
                .as_ref()
                .is_none_or(|tools| tools.iter().any(|tool| tool == name))
            && query.categories.as_ref().is_none_or(in_category)
            && (!query.free || is_free)
            && (!query.readonly || (is_free && tool.kind == Kind::Read))
    }

    fn allows(&self, access: &Access, name: &str, tool: &Tool) -> bool {
        let by_tool = || {
            let mut live = access
                .tools
                .iter()
                .filter(|g| !has_expired(g.expires_at, self.now));
            live.any(|grant| matches(&grant.pattern, name))
        };
        let by_toolset = || {
            let mut live = access
                .toolsets
                .iter()
                .filter(|g| !has_expired(g.expires_at, self.now));
            live.any(|grant| self.grant_holds(grant, name))
        };
        access
            .kinds
            .as_ref()
            .is_none_or(|kinds| kinds.contains(&tool.kind))
            && !any_matches(&access.deny, name)
            && (!access.restricted || by_tool() || by_toolset())
    }

    fn grant_holds(&self, grant: &ToolsetGrant, tool: &str) -> bool {
        let name = toolset_name(&grant.toolset, self.org).expect("the policy is valid");
        let pick = grant.version.as_ref();
        let granted = if name.org == self.org {
            self.policy.own_entries(&name, pick.unwrap_or(&Pick::Draft))
        } else {
            self.policy
                .public_entries(&name, pick.unwrap_or(&Pick::Latest))
        };
        let Some(entry) = granted.and_then(|entries| entries.get(tool)) else {
            return false;
        };
        let on_its_url = self.toolset.as_ref().filter(|(served, _)| *served == name);
        !grant.via_url_only || on_its_url.is_some_and(|(_, all)| all.get(tool) == Some(entry))
    }

    /// Checks 7 and 8. Rules are never merged: an offer must pass each source's.
    fn route(&self, name: &str, door: Door) -> Result<Permit<'a>, Denial<'a>> {
        let providers = &self.policy.providers;
        let Some(offers) = &self.policy.tools[name].offers else {
            return Ok(Permit::default());
        };
        let is_live = |offer: &&Offer| offer.available && providers[&offer.provider].enabled;
        let live: Vec<&Offer> = offers.iter().filter(is_live).collect();
        if live.is_empty() {
            return Err(Denial::Plain("NO_PROVIDER_AVAILABLE"));
        }
        let passes = |offer: &Offer, sources: &[(Source, &Rules)]| {
            sources
                .iter()
                .all(|(_, rules)| self.reasons(offer, rules).next().is_none())
        };
        let only_free = |rules: Rules| Rules {
            max_price: Some(Price::FREE),
            ..rules
        };

        let mut sources = Vec::from_iter(self.layers[..2].iter().map(|(s, _, l)| (*s, &l.rules)));
        let mut fallback = false;
        if let Some((_, entries)) = &self.toolset {
            let entry = &entries[name];
            sources.push(("TOOLSET", &entry.rules));
            fallback = entry.falls_back && !live.iter().any(|offer| passes(offer, &sources));
            if fallback {
                sources.pop();
            }
        }
        // These two come after the fallback, which they must never cause.
        let (lowered, request);
        if let Some((source, _, layer)) = self.layers.get(2) {
            lowered = self.read_only.then(|| only_free(layer.rules.clone()));
            sources.push((source, lowered.as_ref().unwrap_or(&layer.rules)));
        }
        if self.query.free || self.query.readonly || door == Door::ReadTool {
            request = only_free(Rules::default());
            sources.push(("REQUEST", &request));
        }

        let mut left = Vec::from_iter(live.iter().copied().filter(|o| passes(o, &sources)));
        if left.is_empty() {
            let mut rejected = Vec::new();
            for offer in live {
                for (source, rules) in &sources {
                    let reasons = self.reasons(offer, rules);
                    rejected.extend(reasons.map(|why| (offer.provider.as_str(), why, *source)));
                }
            }
            return Err(Denial::NoProviderMatches(rejected));
        }
        let rank = |offer: &'a Offer| {
            let provider = &providers[&offer.provider];
            let merit = std::cmp::Reverse((provider.tier, provider.quality));
            (offer.price.rank(), merit, &offer.provider)
        };
        left.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).expect("no quality is NaN"));
        let providers = left.iter().map(|offer| offer.provider.as_str()).collect();
        Ok(Permit {
            providers,
            fallback,
        })
    }

    /// Every reason for which the offer fails these rules.
    fn reasons(&self, offer: &Offer, rules: &Rules) -> impl Iterator<Item = &'static str> {
        let (name, price) = (&offer.provider, &offer.price);
        let provider = &self.policy.providers[name];
        let max = rules.max_price.as_ref().filter(|_| !price.is_free());
        let comparable = |max: &Price| max.is_free() || max.asset == price.asset;
        let below = |min: f64| provider.quality.is_none_or(|quality| quality < min);
        let checks = [
            (
                "NOT_IN_ALLOWED_PROVIDERS",
                rules.only.iter().any(|only| !only.contains(name)),
            ),
            ("EXCLUDED", rules.exclude.contains(name)),
            (
                "ABOVE_MAX_PRICE",
                max.is_some_and(|m| comparable(m) && price.amount > m.amount),
            ),
            (
                "PRICE_NOT_COMPARABLE",
                max.is_some_and(|max| !comparable(max)),
            ),
            ("BELOW_MIN_TIER", provider.tier < rules.min_tier),
            ("BELOW_MIN_QUALITY", rules.min_quality.is_some_and(below)),
        ];
        checks
            .into_iter()
            .filter_map(|(reason, fails)| fails.then_some(reason))
    }
}
