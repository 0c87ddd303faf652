//! Names, keywords, patterns, prices, versions and times.

use std::cmp::Ordering;

use rust_decimal::Decimal;
use semver::Version;
use serde_json::{Number, Value};

use super::json::{keyword, list, require};

pub const META_TOOLS: [&str; 5] = [
    "list_toolsets",
    "search_tools",
    "describe_tool",
    "read_tool",
    "run_tool",
];

/// The name of an agent, a credential or a provider.
pub fn name(text: &str) -> Option<String> {
    require((1..=128).contains(&text.chars().count()) && !text.contains(char::is_control))?;
    Some(text.into())
}

pub fn tool_name(text: &str) -> Option<String> {
    require(!text.contains(|c: char| c.is_whitespace() || c == '*' || c == ','))?;
    require(!META_TOOLS.contains(&text))?;
    name(text)
}

/// The name of an org or a category.
pub fn label(text: &str) -> Option<String> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    require(text.len() <= 64 && text.starts_with(plain))?;
    require(text.chars().all(|c| plain(c) || c == '_' || c == '-'))?;
    Some(text.into())
}

pub fn slug(text: &str) -> Option<String> {
    label(text).filter(|slug| slug != "all")
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ToolsetName {
    pub org: String,
    pub slug: String,
}

/// `home` is the org that a bare slug means.
pub fn toolset_name(text: &str, home: &str) -> Option<ToolsetName> {
    let (org, rest) = text.split_once('/').unwrap_or((home, text));
    Some(ToolsetName {
        org: label(org)?,
        slug: slug(rest)?,
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Read,
    Spend,
    Write,
    Destructive,
}

pub fn kind(value: &Value) -> Option<Kind> {
    let kinds = [
        ("read", Kind::Read),
        ("spend", Kind::Spend),
        ("write", Kind::Write),
        ("destructive", Kind::Destructive),
    ];
    keyword(value.as_str()?, &kinds)
}

pub fn kinds(value: &Value) -> Option<Vec<Kind>> {
    list(value, kind)
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Tier {
    #[default]
    New,
    Established,
    Trusted,
}

pub fn tier(value: &Value) -> Option<Tier> {
    let tiers = [
        ("new", Tier::New),
        ("established", Tier::Established),
        ("trusted", Tier::Trusted),
    ];
    keyword(value.as_str()?, &tiers)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Discovery {
    Auto,
    Full,
    Search,
}

pub fn discovery(word: &str) -> Option<Discovery> {
    let modes = [
        ("auto", Discovery::Auto),
        ("full", Discovery::Full),
        ("search", Discovery::Search),
    ];
    keyword(word, &modes)
}

pub fn quality(value: &Value) -> Option<f64> {
    value
        .as_f64()
        .filter(|quality| (0.0..=1.0).contains(quality))
}

/// Tries every run that a `*` could stand for, which is slow for a pattern with many of them.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let tail = tail.trim_start_matches('*');
    text.strip_prefix(head).is_some_and(|rest| {
        (0..=rest.len()).any(|skip| rest.get(skip..).is_some_and(|rest| matches(tail, rest)))
    })
}

pub fn any_matches(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| matches(pattern, text))
}

#[derive(Clone)]
pub struct Price {
    pub amount: Decimal,
    pub asset: String,
}

impl Price {
    pub const FREE: Price = Price {
        amount: Decimal::ZERO,
        asset: String::new(),
    };

    pub fn is_free(&self) -> bool {
        self.amount.is_zero()
    }

    /// Free first, then by asset and amount. Zero is the same in every asset.
    pub fn rank(&self) -> Option<(&str, Decimal)> {
        (!self.is_free()).then_some((&self.asset, self.amount))
    }
}

impl PartialEq for Price {
    fn eq(&self, other: &Price) -> bool {
        self.rank() == other.rank()
    }
}

pub fn price(value: &Value) -> Option<Price> {
    let (amount, asset) = match value {
        Value::Number(number) => (decimal(number)?, "USD"),
        Value::String(text) => {
            let (digits, asset) = match Vec::from_iter(text.split_whitespace())[..] {
                [digits] => (digits.trim_prefix('$'), "USD"),
                [digits, asset] => (digits, asset),
                _ => return None,
            };
            require(digits.chars().all(|c| c.is_ascii_digit() || c == '.'))?;
            (Decimal::from_str_exact(digits).ok()?, asset)
        }
        _ => return None,
    };
    require(amount >= Decimal::ZERO && !asset.contains(','))?;
    let is_code = asset.chars().all(|c| c.is_ascii_alphanumeric());
    let asset = if is_code {
        asset.to_ascii_uppercase()
    } else {
        asset.into()
    };
    Some(Price { amount, asset })
}

fn decimal(number: &Number) -> Option<Decimal> {
    match number.as_i128() {
        Some(whole) => Some(whole.into()),
        // Rust prints a float as its shortest decimal, and never with an exponent.
        None => Decimal::from_str_exact(&number.as_f64()?.to_string()).ok(),
    }
}

pub fn compare(a: &Number, b: &Number) -> Option<Ordering> {
    match (decimal(a), decimal(b)) {
        (Some(a), Some(b)) => Some(a.cmp(&b)),
        // What a decimal cannot hold is far from any integer but zero, so floats lose nothing.
        _ => a.as_f64()?.partial_cmp(&b.as_f64()?),
    }
}

pub fn version_text(text: &str) -> Option<Version> {
    let padded = match text.split('.').count() {
        _ if text.contains('-') => text.into(),
        1 => format!("{text}.0.0"),
        2 => format!("{text}.0"),
        _ => text.into(),
    };
    Version::parse(&padded)
        .ok()
        .filter(|version| version.build.is_empty())
}

pub fn version(value: &Value) -> Option<Version> {
    match value {
        Value::String(text) => version_text(text),
        _ => Some(Version::new(value.as_u64()?, 0, 0)),
    }
}

/// Which of a toolset's contents a URL or a grant means.
#[derive(Clone, PartialEq)]
pub enum Pick {
    Draft,
    Latest,
    Version(Version),
}

pub fn pick_text(text: &str) -> Option<Pick> {
    match text.to_ascii_lowercase().as_str() {
        "draft" => Some(Pick::Draft),
        "latest" => Some(Pick::Latest),
        _ => version_text(text).map(Pick::Version),
    }
}

pub fn pick(value: &Value) -> Option<Pick> {
    match value {
        Value::String(text) => pick_text(text),
        _ => version(value).map(Pick::Version),
    }
}

/// The first whole second that is not before the time, since `now` is in whole seconds.
pub fn time(value: &Value) -> Option<i64> {
    let time = chrono::DateTime::parse_from_rfc3339(value.as_str()?).ok()?;
    Some(time.timestamp() + i64::from(time.timestamp_subsec_nanos() > 0))
}

pub fn has_expired(expires_at: Option<i64>, now: i64) -> bool {
    expires_at.is_some_and(|time| now >= time)
}
