//! The reference workload: a policy, and a stream of calls on it.
//!
//! It keeps to what general policy engines can also express, so that every peer does the same
//! work: no patterns, conditions, expiry, limits or URL parameters, and no read-only credential on
//! a toolset's URL.

use fastrand::Rng;
use serde::Serialize;
use serde_json::{Map, Value, json};

const AREAS: [&str; 12] = [
    "seo", "gsc", "bing", "ads", "eshop", "uptime", "meta", "crm", "mail", "repo", "docs", "chat",
];
const VERBS: [&str; 8] = [
    "get", "list", "search", "create", "update", "delete", "run", "sync",
];
const NOUNS: [&str; 10] = [
    "report", "domain", "keyword", "order", "invoice", "issue", "page", "user", "alert", "campaign",
];
const TIERS: [&str; 3] = ["NEW", "ESTABLISHED", "TRUSTED"];
const KINDS: [&str; 10] = [
    "read",
    "read",
    "read",
    "read",
    "read",
    "read",
    "spend",
    "write",
    "write",
    "destructive",
];

#[derive(Clone, Copy)]
pub struct Size {
    pub name: &'static str,
    tools: usize,
    toolsets: usize,
    agents: usize,
    providers: usize,
    orgs: usize,
}

impl Size {
    pub const SMALL: Self = Self::new("small", [300, 12, 50, 12, 3]);
    pub const MEDIUM: Self = Self::new("medium", [5_000, 200, 1_000, 60, 20]);
    pub const LARGE: Self = Self::new("large", [100_000, 2_000, 10_000, 200, 200]);
    pub const HUGE: Self = Self::new("huge", [1_000_000, 20_000, 100_000, 2_000, 2_000]);
    pub const ALL: [Self; 4] = [Self::SMALL, Self::MEDIUM, Self::LARGE, Self::HUGE];

    const fn new(
        name: &'static str,
        [tools, toolsets, agents, providers, orgs]: [usize; 5],
    ) -> Self {
        Self {
            name,
            tools,
            toolsets,
            agents,
            providers,
            orgs,
        }
    }
}

/// It serialises as a replay step.
#[derive(Serialize)]
pub struct Step {
    pub credential: String,
    pub url: String,
    pub call: String,
    now: u8,
}

pub struct Workload {
    pub policy: Value,
    pub steps: Vec<Step>,
}

struct Maker {
    rng: Rng,
    size: Size,
    providers: Vec<String>,
    tools: Vec<String>,
    toolsets: Vec<String>,
}

impl Workload {
    pub fn new(size: Size, seed: u64, calls: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut word = |words: &[&'static str]| words[rng.usize(..words.len())];
        let tools = (0..size.tools)
            .map(|i| format!("{}_{}_{}_{i}", word(&AREAS), word(&VERBS), word(&NOUNS)));
        let mut maker = Maker {
            tools: tools.collect(),
            providers: (0..size.providers)
                .map(|i| format!("provider-{i}"))
                .collect(),
            toolsets: (0..size.toolsets)
                .map(|i| format!("org{}/set-{i}", i % size.orgs))
                .collect(),
            rng,
            size,
        };
        let policy = maker.policy();
        let steps = maker.steps(&policy, calls);
        Self { policy, steps }
    }
}

fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.usize(..items.len())]
}

fn sample(rng: &mut Rng, names: &[String], count: usize) -> Vec<String> {
    let mut chosen = Vec::new();
    while chosen.len() < count {
        let name = pick(rng, names);
        if !chosen.contains(name) {
            chosen.push(name.clone());
        }
    }
    chosen
}

impl Maker {
    fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    fn price(&mut self, most: u32) -> String {
        format!("0.{:03} USD", self.rng.u32(1..=most))
    }

    fn rules(&mut self) -> Value {
        let mut rules = json!({});
        if self.chance(0.6) {
            rules["max_price"] = self.price(150).into();
        }
        if self.chance(0.4) {
            rules["min_tier"] = json!(pick(&mut self.rng, &TIERS[1..]));
        }
        if self.chance(0.3) {
            rules["exclude"] = sample(&mut self.rng, &self.providers, 2).into();
        }
        rules
    }

    fn tool(&mut self) -> Value {
        let mut tool = json!({"kind": pick(&mut self.rng, &KINDS)});
        if self.chance(0.7) {
            let count = self.rng.usize(1..=6);
            let offers = sample(&mut self.rng, &self.providers, count)
                .into_iter()
                .map(|provider| {
                    let price = if self.chance(0.15) {
                        "0 USD".into()
                    } else {
                        self.price(100)
                    };
                    json!({"provider": provider, "price": price})
                });
            tool["offers"] = offers.collect();
        }
        tool
    }

    fn entry(&mut self, tool: &Value) -> Value {
        let Some(offers) = tool["offers"].as_array().filter(|_| !self.chance(0.6)) else {
            return json!({});
        };
        let mut entry = self.rules();
        if self.chance(0.3) {
            entry["only"] = json!([pick(&mut self.rng, offers)["provider"]]);
        }
        if self.chance(0.4) {
            entry["on_empty"] = "FALLBACK_BEST".into();
        }
        entry
    }

    fn toolset(&mut self, number: usize, tools: &Map<String, Value>) -> Value {
        let names = self.tools.iter().skip(number).step_by(self.size.toolsets);
        let names: Vec<String> = names.cloned().collect();
        let draft: Vec<_> = names
            .iter()
            .map(|name| (name, self.entry(&tools[name])))
            .collect();
        let first =
            |tenths: usize| Value::from_iter(draft[..draft.len() * tenths / 10].iter().cloned());
        json!({
            "public": true,
            "draft": first(10),
            "versions": {"1.0.0": {"tools": first(6)}, "1.1.0": {"tools": first(8)}},
        })
    }

    fn grant(&mut self, toolset: &str, org: &str) -> Value {
        let mut grant = json!({"toolset": toolset});
        let follows = toolset
            .split_once('/')
            .is_some_and(|(owner, _)| owner == org || owner == "org0");
        if !follows || self.chance(0.2) {
            grant["version"] = json!(pick(&mut self.rng, &["1.0.0", "1.1.0"]));
        }
        if self.chance(0.3) {
            grant["via_url_only"] = true.into();
        }
        grant
    }

    fn agent(&mut self, number: usize) -> Value {
        let (first, orgs) = (number % self.size.orgs, self.size.orgs);
        let org = format!("org{first}");
        let mut agent = json!({"org": org});
        if self.chance(0.7) {
            let own = &self.toolsets[first + orgs * self.rng.usize(..self.size.toolsets / orgs)];
            let others = sample(&mut self.rng, &self.toolsets, 2)
                .into_iter()
                .filter(|t| t != own);
            let granted: Vec<_> = [own.clone()].into_iter().chain(others).collect();
            agent["access"] = json!({
                "mode": "RESTRICTED",
                "tools": sample(&mut self.rng, &self.tools, 5),
                "toolsets": Value::from_iter(granted.iter().map(|toolset| self.grant(toolset, &org))),
            });
        }
        if self.chance(0.6) {
            agent["provider_rules"] = self.rules();
        }
        agent
    }

    fn credential(&mut self, number: usize) -> Value {
        let mut credential = json!({"agent": format!("agent-{number}")});
        if self.chance(0.2) {
            credential["read_only"] = true.into();
        } else if self.chance(0.15) {
            credential["access"] =
                json!({"mode": "RESTRICTED", "tools": sample(&mut self.rng, &self.tools, 10)});
        }
        credential
    }

    fn policy(&mut self) -> Value {
        let size = self.size;
        let tools: Map<_, _> = (0..size.tools)
            .map(|i| (self.tools[i].clone(), self.tool()))
            .collect();
        let mut policy = json!({"format": 1, "official": "org0"});
        policy["orgs"] = (0..size.orgs)
            .map(|i| (format!("org{i}"), json!({})))
            .collect();
        policy["providers"] = (self.providers.iter())
            .map(|name| (name, json!({"tier": pick(&mut self.rng, &TIERS)})))
            .collect();
        policy["toolsets"] = (0..size.toolsets)
            .map(|i| (self.toolsets[i].clone(), self.toolset(i, &tools)))
            .collect();
        policy["tools"] = tools.into();
        policy["agents"] = (0..size.agents)
            .map(|i| (format!("agent-{i}"), self.agent(i)))
            .collect();
        policy["credentials"] = (0..size.agents)
            .map(|i| (format!("token-{i}"), self.credential(i)))
            .collect();
        policy
    }

    /// Each credential has up to two connections, and on them mostly calls its usual tools.
    fn steps(&mut self, policy: &Value, calls: usize) -> Vec<Step> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut sessions = Vec::new();
        for i in 0..self.size.agents {
            let (token, agent) = (
                format!("token-{i}"),
                &policy["agents"][format!("agent-{i}")],
            );
            let grant = match agent["access"]["toolsets"].as_array() {
                Some(grants) => pick(&mut self.rng, grants).clone(),
                None => json!({"toolset": pick(&mut self.rng, &self.toolsets)}),
            };
            let toolset = text(&grant["toolset"]);
            let version = grant["version"]
                .as_str()
                .map_or(String::new(), |v| format!("@{v}"));
            let url = match toolset.strip_prefix(&(text(&agent["org"]) + "/")) {
                Some(slug) => format!("/my/{slug}{version}"),
                None => format!("/@{toolset}{version}"),
            };
            let published = policy["toolsets"][&toolset]["versions"]["1.1.0"]["tools"].as_object();
            let usual: Vec<_> = published.into_iter().flat_map(Map::keys).cloned().collect();
            let own = agent["access"]["tools"]
                .as_array()
                .into_iter()
                .flatten()
                .map(text);
            sessions.push((
                token.clone(),
                "/".to_owned(),
                usual.iter().cloned().chain(own).collect(),
            ));
            if policy["credentials"][&token]["read_only"] != true {
                sessions.push((token, url, usual));
            }
        }
        let step = |_| {
            let (credential, url, usual) = pick(&mut self.rng, &sessions);
            let tools = if self.rng.f64() < 0.9 {
                usual
            } else {
                &self.tools
            };
            let call = pick(&mut self.rng, tools).clone();
            Step {
                credential: credential.clone(),
                url: url.clone(),
                call,
                now: 0,
            }
        };
        (0..calls).map(step).collect()
    }
}
