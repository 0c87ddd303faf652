//! The document as plain structs. Reading checks its form; `validate` checks its references.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;
use serde_json::Value;

use super::condition::{Condition, condition};
use super::json::{Fields, keyword, list, map, require, text, texts};
use super::value::{self, Discovery, Kind, Pick, Price, Tier, ToolsetName};

#[derive(Clone)]
pub struct Policy {
    pub official: Option<String>,
    pub orgs: BTreeMap<String, Layer>,
    pub providers: BTreeMap<String, Provider>,
    pub tools: BTreeMap<String, Tool>,
    pub toolsets: BTreeMap<ToolsetName, Toolset>,
    pub agents: BTreeMap<String, Agent>,
    pub credentials: BTreeMap<String, Credential>,
    pub discovery: Discovery,
    pub threshold: u64,
    pub core: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Layer {
    pub access: Access,
    pub rules: Rules,
    pub conditions: Vec<Condition>,
    pub calls_per_hour: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Access {
    pub restricted: bool,
    pub tools: Vec<ToolGrant>,
    pub toolsets: Vec<ToolsetGrant>,
    pub deny: Vec<String>,
    pub kinds: Option<Vec<Kind>>,
}

#[derive(Clone)]
pub struct ToolGrant {
    pub pattern: String,
    pub expires_at: Option<i64>,
}

#[derive(Clone)]
pub struct ToolsetGrant {
    /// As written, since a bare slug depends on whose layer this is.
    pub toolset: String,
    pub version: Option<Pick>,
    pub via_url_only: bool,
    pub expires_at: Option<i64>,
}

/// Sets and defaults make `==` the sameness that entries need.
#[derive(Clone, Default, PartialEq)]
pub struct Rules {
    pub only: Option<BTreeSet<String>>,
    pub exclude: BTreeSet<String>,
    pub max_price: Option<Price>,
    pub min_tier: Tier,
    pub min_quality: Option<f64>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Entry {
    pub rules: Rules,
    pub falls_back: bool,
}

pub type Entries = BTreeMap<String, Entry>;

#[derive(Clone)]
pub struct Provider {
    pub tier: Tier,
    pub quality: Option<f64>,
    pub enabled: bool,
}

#[derive(Clone)]
pub struct Tool {
    pub kind: Kind,
    pub category: Option<String>,
    pub private_to: Option<String>,
    pub enabled: bool,
    pub offers: Option<Vec<Offer>>,
}

#[derive(Clone)]
pub struct Offer {
    pub provider: String,
    pub price: Price,
    pub available: bool,
}

#[derive(Clone)]
pub struct Toolset {
    pub public: bool,
    pub draft: Entries,
    pub versions: BTreeMap<Version, Published>,
}

#[derive(Clone)]
pub struct Published {
    pub public: bool,
    pub tools: Entries,
}

#[derive(Clone)]
pub struct Agent {
    pub org: String,
    pub layer: Layer,
}

#[derive(Clone)]
pub struct Credential {
    pub agent: String,
    pub read_only: bool,
    pub expires_at: Option<i64>,
    pub layer: Layer,
}

impl Tool {
    pub fn exists_for(&self, org: &str) -> bool {
        self.private_to.as_ref().is_none_or(|owner| owner == org)
    }
}

impl Policy {
    pub fn parse(document: &Value) -> Option<Policy> {
        let known = "format official orgs providers tools toolsets agents credentials discovery";
        let top = Fields::of(document, known)?;
        require(top.required("format", Value::as_u64)? == 1)?;
        let mut orgs = section(&top, "orgs", value::label, org)?;
        orgs.entry("default".into()).or_default();
        let discovery = Fields::of(&document["discovery"], "mode threshold core")?;
        Some(Policy {
            official: top.optional("official", text)?,
            orgs,
            providers: section(&top, "providers", value::name, provider)?,
            tools: section(&top, "tools", value::tool_name, tool)?,
            toolsets: section(
                &top,
                "toolsets",
                |k| value::toolset_name(k, "default"),
                toolset,
            )?,
            agents: section(&top, "agents", value::name, agent)?,
            credentials: section(&top, "credentials", value::name, credential)?,
            discovery: discovery.or("mode", Discovery::Auto, |v| value::discovery(v.as_str()?))?,
            threshold: discovery.or("threshold", 25, Value::as_u64)?,
            core: discovery.or("core", vec![], texts)?,
        })
    }

    pub fn is_official(&self, org: &str) -> bool {
        self.official.as_deref() == Some(org)
    }
}

fn section<K: Ord, T>(
    fields: &Fields,
    key: &str,
    read_key: fn(&str) -> Option<K>,
    read: fn(&Value) -> Option<T>,
) -> Option<BTreeMap<K, T>> {
    fields.or(key, BTreeMap::new(), |v| map(v, read_key, read))
}

pub fn org(value: &Value) -> Option<Layer> {
    layer(&Fields::of(
        value,
        "access provider_rules conditions calls_per_hour",
    )?)
}

pub fn agent(value: &Value) -> Option<Agent> {
    let fields = Fields::of(value, "access provider_rules conditions calls_per_hour org")?;
    Some(Agent {
        org: fields.or("org", "default".into(), text)?,
        layer: layer(&fields)?,
    })
}

pub fn credential(value: &Value) -> Option<Credential> {
    let known = "access provider_rules conditions calls_per_hour agent read_only expires_at";
    let fields = Fields::of(value, known)?;
    Some(Credential {
        agent: fields.required("agent", text)?,
        read_only: fields.or("read_only", false, Value::as_bool)?,
        expires_at: fields.optional("expires_at", value::time)?,
        layer: layer(&fields)?,
    })
}

fn layer(fields: &Fields) -> Option<Layer> {
    let read_rules = |v: &Value| {
        rules(&Fields::of(
            v,
            "only exclude max_price min_tier min_quality",
        )?)
    };
    Some(Layer {
        access: fields.or_any("access", access)?.unwrap_or_default(),
        rules: fields.or("provider_rules", Rules::default(), read_rules)?,
        conditions: fields.or("conditions", vec![], |v| list(v, condition))?,
        calls_per_hour: fields.optional("calls_per_hour", Value::as_u64)?,
    })
}

fn access(value: &Value) -> Option<Access> {
    let fields = Fields::of(value, "mode tools toolsets deny kinds")?;
    let restricted = keyword(
        value["mode"].as_str()?,
        &[("all", false), ("restricted", true)],
    )?;
    let tools = fields.optional("tools", |v| list(v, tool_grant))?;
    let toolsets = fields.optional("toolsets", |v| list(v, toolset_grant))?;
    require(restricted || (tools.is_none() && toolsets.is_none()))?;
    Some(Access {
        restricted,
        tools: tools.unwrap_or_default(),
        toolsets: toolsets.unwrap_or_default(),
        deny: fields.or("deny", vec![], texts)?,
        kinds: fields.or_any("kinds", value::kinds)?,
    })
}

fn tool_grant(value: &Value) -> Option<ToolGrant> {
    if let Some(pattern) = text(value) {
        return Some(ToolGrant {
            pattern,
            expires_at: None,
        });
    }
    let fields = Fields::of(value, "tool expires_at")?;
    Some(ToolGrant {
        pattern: fields.required("tool", text)?,
        expires_at: fields.optional("expires_at", value::time)?,
    })
}

fn toolset_grant(value: &Value) -> Option<ToolsetGrant> {
    if let Some(toolset) = text(value) {
        return Some(ToolsetGrant {
            toolset,
            version: None,
            via_url_only: false,
            expires_at: None,
        });
    }
    let fields = Fields::of(value, "toolset version via_url_only expires_at")?;
    Some(ToolsetGrant {
        toolset: fields.required("toolset", text)?,
        version: fields.optional("version", value::pick)?,
        via_url_only: fields.or("via_url_only", false, Value::as_bool)?,
        expires_at: fields.optional("expires_at", value::time)?,
    })
}

fn rules(fields: &Fields) -> Option<Rules> {
    Some(Rules {
        only: fields.or_any("only", texts)?.map(BTreeSet::from_iter),
        exclude: BTreeSet::from_iter(fields.or("exclude", vec![], texts)?),
        max_price: fields.optional("max_price", value::price)?,
        min_tier: fields.or("min_tier", Tier::New, value::tier)?,
        min_quality: fields.optional("min_quality", value::quality)?,
    })
}

pub fn provider(value: &Value) -> Option<Provider> {
    let fields = Fields::of(value, "tier quality enabled payee")?;
    Some(Provider {
        tier: fields.or("tier", Tier::New, value::tier)?,
        quality: fields.optional("quality", value::quality)?,
        enabled: fields.or("enabled", true, Value::as_bool)?,
    })
}

pub fn tool(value: &Value) -> Option<Tool> {
    let known = "kind description input_schema extra category private_to enabled offers";
    let fields = Fields::of(value, known)?;
    let offers = fields.or_any("offers", |v| list(v, offer))?;
    let mut seen = BTreeSet::new();
    require(
        offers
            .iter()
            .flatten()
            .all(|offer| seen.insert(&offer.provider)),
    )?;
    Some(Tool {
        kind: fields.or("kind", Kind::Destructive, value::kind)?,
        category: fields.optional("category", |v| value::label(v.as_str()?))?,
        private_to: fields.optional("private_to", text)?,
        enabled: fields.or("enabled", true, Value::as_bool)?,
        offers,
    })
}

fn offer(value: &Value) -> Option<Offer> {
    let fields = Fields::of(value, "provider price available")?;
    Some(Offer {
        provider: fields.required("provider", text)?,
        price: fields.required("price", value::price)?,
        available: fields.or("available", true, Value::as_bool)?,
    })
}

fn toolset(value: &Value) -> Option<Toolset> {
    let fields = Fields::of(value, "description public draft versions")?;
    Some(Toolset {
        public: fields.or("public", false, Value::as_bool)?,
        draft: fields.or("draft", Entries::new(), entries)?,
        versions: section(&fields, "versions", value::version_text, published)?,
    })
}

fn published(value: &Value) -> Option<Published> {
    let fields = Fields::of(value, "tools public")?;
    Some(Published {
        public: fields.or("public", true, Value::as_bool)?,
        tools: fields.required("tools", entries)?,
    })
}

pub fn entries(value: &Value) -> Option<Entries> {
    match texts(value) {
        Some(names) => Some(
            names
                .into_iter()
                .map(|name| (name, Entry::default()))
                .collect(),
        ),
        None => map(value, |name| Some(name.into()), entry),
    }
}

fn entry(value: &Value) -> Option<Entry> {
    let fields = Fields::of(
        value,
        "only exclude max_price min_tier min_quality on_empty",
    )?;
    let on_empty = |v: &Value| keyword(v.as_str()?, &[("fail", false), ("fallback_best", true)]);
    Some(Entry {
        rules: rules(&fields)?,
        falls_back: fields.or("on_empty", false, on_empty)?,
    })
}
