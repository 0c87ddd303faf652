//! Calls, lists and searches, and their URLs.

use serde_json::{Value, json};

use super::super::decide::{Caller, Session};
use super::super::policy::Policy;
use super::super::value::{META_TOOLS, ToolsetName};
use super::values::{self, CALLERS, CATEGORIES, ORGS, SLUGS, keyword, recase};
use super::{Dice, conditions};

pub fn request(dice: &mut Dice, policy: &Policy, now: i64) -> Value {
    let caller = match dice.one(policy.callers()) {
        Some(caller) if !dice.chance(2) => caller,
        _ if dice.chance(50) => Caller::Agent(dice.pick(&CALLERS)),
        _ => Caller::Credential(dice.pick(&CALLERS)),
    };
    let open = |url: &str| Session::open(policy, caller, url, now).ok();
    let org = open("/").map_or("default", |session| session.org);

    // Blind choices are nearly all denied early, so most requests get a few more tries.
    let tries = if dice.chance(75) { 3 } else { 0 };
    let (mut url, mut tool, mut has_conditions) = (String::new(), None, false);
    for attempt in 0..=tries {
        let is_last_resort = attempt > 0 && attempt == tries;
        url = if is_last_resort {
            "/".into()
        } else {
            path(dice, policy, org)
        };
        if dice.chance(30) {
            url = format!(
                "{url}?{}",
                dice.several(0, 3, |d| parameter(d, policy)).join("&")
            );
        }
        let Some(session) = open(&url) else { continue };
        has_conditions = session
            .layers
            .iter()
            .any(|(.., layer)| !layer.conditions.is_empty());
        let held = session.held();
        let mut candidates = (0..held.len().min(tries + 1)).map(|_| dice.pick(&held));
        tool = candidates.find(|tool| tries == 0 || session.admit(tool).is_ok());
        if tool.is_some() {
            break;
        }
    }

    let (key, name) = caller.field();
    let mut step = json!({ key: name, "now": now });
    if url != "/" || dice.chance(50) {
        step["url"] = url.into();
    }
    match dice.below(20) {
        0..16 => {
            let tool = tool.filter(|_| !dice.chance(8)).map(String::from);
            step["call"] = tool.unwrap_or_else(|| any_tool(dice, policy)).into();
            dice.maybe(25, &mut step, "door", |d| {
                d.pick(&["read_tool", "run_tool"])
            });
            let percent = if has_conditions { 85 } else { 3 };
            dice.maybe(percent, &mut step, "arguments", conditions::arguments);
            dice.maybe(50, &mut step, "approved", |d| d.chance(85));
        }
        16 => step["list"] = json!("callable"),
        17..19 => step["list"] = json!("advertised"),
        _ => {
            step["search"] = dice.pick(&["", "", " "]).into();
            dice.maybe(50, &mut step, "toolset", |d| toolset(d, policy));
            dice.maybe(35, &mut step, "offset", |d| {
                d.pick(&[0, 1, 2, 25, 64, 1000])
            });
            dice.maybe(50, &mut step, "limit", |d| {
                d.pick(&[1, 2, 3, 500, 501, 1000])
            });
        }
    }
    step
}

/// Mostly a tool that exists, or else a near miss or a meta tool.
pub fn any_tool(dice: &mut Dice, policy: &Policy) -> String {
    match (dice.one(policy.tools.keys()), dice.below(20)) {
        (Some(tool), 0..15) => tool.clone(),
        (Some(tool), 15..19) => values::twin(dice, tool),
        _ => dice.pick(&META_TOOLS).into(),
    }
}

pub fn any_toolset(dice: &mut Dice, policy: &Policy) -> ToolsetName {
    match dice.one(policy.toolsets.keys()) {
        Some(name) if !dice.chance(8) => name.clone(),
        _ => ToolsetName {
            org: dice.pick(&ORGS).into(),
            slug: dice.pick(&SLUGS).into(),
        },
    }
}

fn toolset(dice: &mut Dice, policy: &Policy) -> String {
    let name = any_toolset(dice, policy);
    values::toolset_text(dice, &name, &name.org)
}

fn path(dice: &mut Dice, policy: &Policy, org: &str) -> String {
    let lost = "// /my /my/ /kit /my/kit/x /my//kit /my/kit// /my%2Fkit /my/kit@ /my/@1 /@/kit \
                /@hub /hub/kit /my/all /my/kit@1@1 /my/kit@v1 /my/kit@01 /my/kit@1.0.0+b \
                /my/kit@1.0.0.0 /my/%6 /my/%FF /my/%256bit /my/../my/kit /my/kit%20 /my/kit%2F";
    match dice.below(100) {
        0..30 => return dice.pick(&["/", "/", "/", ""]).into(),
        30..97 => {}
        _ => return dice.one(lost.split(' ')).unwrap_or_default().into(),
    }
    let name = any_toolset(dice, policy);
    let is_mine = dice.chance(if name.org == org { 80 } else { 5 });
    let owner = if is_mine {
        "my".into()
    } else {
        format!("@{}", name.org)
    };
    let (owner, mut last) = (recase(dice, &owner), recase(dice, &name.slug));
    let known = policy
        .toolsets
        .get(&name)
        .and_then(|toolset| dice.one(toolset.versions.keys()));
    match dice.below(10) {
        0..4 => {}
        4..6 => last = format!("{last}@{}", keyword(dice, &["latest", "latest", "draft"])),
        _ => {
            let known = known.filter(|_| !dice.chance(10)).cloned();
            let version = known.unwrap_or_else(|| values::version(dice));
            last = format!("{last}@{}", values::version_text(dice, &version));
        }
    }
    let slash = if dice.chance(10) { "/" } else { "" };
    format!("/{}/{}{slash}", escape(dice, &owner), escape(dice, &last))
}

fn parameter(dice: &mut Dice, policy: &Policy) -> String {
    let bad = "read_only=1 tool=a free=yes readonly=2 free=1,1 discovery discovery=all =1 free%3D1";
    let (key, items) = match dice.below(25) {
        0..5 => ("tools", dice.several(0, 5, |d| any_tool(d, policy))),
        5..8 => ("category", dice.several(0, 3, |d| keyword(d, &CATEGORIES))),
        8..14 => {
            let key = keyword(dice, &["free", "readonly"]);
            return key + &keyword(dice, &["=1", "=1", "=true", "", "=", "=0", "=false"]);
        }
        14..19 => {
            let name = |dice: &mut Dice| {
                let name = if dice.chance(20) {
                    "all".into()
                } else {
                    toolset(dice, policy)
                };
                recase(dice, &name)
            };
            ("toolsets", dice.several(0, 3, name))
        }
        19..23 => {
            let mode = keyword(dice, &["auto", "full", "search", "search"]);
            return format!("{}={mode}", recase(dice, "discovery"));
        }
        23 => return String::new(),
        _ => return dice.one(bad.split(' ')).unwrap_or_default().into(),
    };
    let items = Vec::from_iter(items.iter().map(|item| escape(dice, item)));
    let (key, comma) = (
        recase(dice, key),
        dice.pick(&[",", ",", ",", "%2C", ",+", "%20,", ",,"]),
    );
    format!("{}={}", escape(dice, &key), items.join(comma))
}

/// Escapes what a URL would misread, and now and then what it would not.
fn escape(dice: &mut Dice, text: &str) -> String {
    let is_eager = dice.chance(10);
    let mut escaped = String::new();
    for c in text.chars() {
        if "%&+#".contains(c) || (is_eager && dice.chance(50)) {
            for byte in c.to_string().bytes() {
                escaped += &recase(dice, &format!("%{byte:02x}"));
            }
        } else {
            escaped.push(c);
        }
    }
    escaped
}
