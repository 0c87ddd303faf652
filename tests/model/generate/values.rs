//! Names, patterns, prices, versions and times, in every spelling.

use chrono::{DateTime, FixedOffset};
use semver::Version;
use serde_json::{Value, json};

use super::super::value::{self, ToolsetName};
use super::Dice;

pub const ORGS: [&str; 5] = ["default", "hub", "acme", "my", "0rg_x-1"];
pub const SLUGS: [&str; 4] = ["kit", "ops", "latest", "k1_-"];
pub const CATEGORIES: [&str; 3] = ["web", "data", "web-2"];
pub const PROVIDERS: [&str; 7] = ["p1", "p2", "p10", "P1", "sky cast", "p\u{e9}", "*"];
/// Agents and credentials share these with each other and with an org, yet not their counters.
pub const CALLERS: [&str; 7] = ["a", "b", "A", "acme", "ci key", "r\u{f6}bot/1", "x.y[0]"];
pub const KINDS: [&str; 4] = ["read", "spend", "write", "destructive"];

/// Expiry times are multiples of this many seconds, which the clock aims for.
pub const EXPIRY_STEP: i64 = 600;

/// Mostly the word as it is, and sometimes in another case.
pub fn recase(dice: &mut Dice, word: &str) -> String {
    match dice.below(10) {
        0..7 => word.into(),
        7 => word.to_ascii_uppercase(),
        8 => word.to_ascii_lowercase(),
        _ => word
            .chars()
            .map(|c| {
                if dice.chance(50) {
                    c.to_ascii_uppercase()
                } else {
                    c
                }
            })
            .collect(),
    }
}

pub fn keyword(dice: &mut Dice, words: &[&str]) -> String {
    let word = dice.pick(words);
    recase(dice, word)
}

pub fn kinds(dice: &mut Dice) -> Vec<String> {
    dice.some(65, KINDS)
        .into_iter()
        .map(|kind| recase(dice, kind))
        .collect()
}

pub fn tier(dice: &mut Dice) -> String {
    keyword(dice, &["NEW", "ESTABLISHED", "TRUSTED"])
}

pub fn quality(dice: &mut Dice) -> Value {
    match dice.below(8) {
        0 => json!(0),
        1 => json!(1),
        _ => json!(dice.pick(&[0.0, 0.5, 0.5, 0.9, 0.9, 0.900_000_001, 0.97, 1.0])),
    }
}

/// A valid tool name, often one byte away from one of `others`. It may be one of them.
pub fn tool_name(dice: &mut Dice, others: &[impl AsRef<str>]) -> String {
    let words = "get_a get_b Get_a get_ put_a put_b get_a_get_a z \u{e9}_x \u{5929}\u{6c17} \
                 \u{1f527}fix a.b/c a+b a&b=c 100% %41 q?#[0] all Run_tool read_tools";
    // The widths at which a packed or word-at-a-time comparison changes its method.
    let lengths = [
        1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 23, 24, 25, 31, 32, 33, 64, 127, 128,
    ];
    let name = match dice.below(10) {
        0..3 => dice.one(words.split(' ')).unwrap_or_default().into(),
        3..8 if !others.is_empty() => {
            let other = others[dice.below(others.len())].as_ref();
            twin(dice, other)
        }
        _ => {
            let stem = dice.pick(&["get_item_", "put_item_", "a", "caf\u{e9}_", "\u{6c17}"]);
            stem.chars().cycle().take(dice.pick(&lengths)).collect()
        }
    };
    value::tool_name(&name).unwrap_or("z".into())
}

/// The name with one byte changed, or now and then with one character more or less.
pub fn twin(dice: &mut Dice, name: &str) -> String {
    let mut chars = Vec::from_iter(name.chars());
    let anywhere = dice.below(chars.len());
    let at = dice.pick(&[anywhere, anywhere, 0, chars.len() - 1]);
    match dice.below(10) {
        0..8 if chars[at].is_ascii() => chars[at] = dice.pick(&['a', 'b', 'G', 'x', '_', '0', '~']),
        0..8 => chars[at] = char::from_u32(u32::from(chars[at]) ^ 1).unwrap_or('x'),
        8 => chars.push('a'),
        _ => drop(chars.pop()),
    }
    chars.into_iter().collect()
}

/// A pattern with at least one `*`, which mostly matches the name.
pub fn wildcard(dice: &mut Dice, name: &str) -> String {
    let chars = Vec::from_iter(name.chars());
    let (a, b) = (dice.between(0, chars.len()), dice.between(0, chars.len()));
    let (head, tail) = (
        String::from_iter(&chars[..a]),
        String::from_iter(&chars[b..]),
    );
    let middle = String::from_iter(&chars[a.min(b)..a.max(b)]);
    match dice.below(8) {
        0..3 => format!("{head}*"),
        3 => format!("*{tail}"),
        // The two ends may overlap, and then the name is too short to match.
        4 => format!("{head}*{tail}"),
        5 => format!("*{middle}*"),
        6 => format!("{head}**{middle}*{tail}"),
        _ => "*".into(),
    }
}

pub fn price(dice: &mut Dice) -> Value {
    let long = [
        "0.0000000000000000000000000001",
        "0.0999999999999999999999999999",
        "0.1000000000000000000000000001",
        "9999999999999999999999999999",
        "79228162514264337593543950335",
        "18446744073709551616",
        "9007199254740992",
    ];
    let amount = match dice.below(20) {
        0..5 => dice.pick(&["0", "0", "0.00"]),
        5..15 => dice.pick(&[
            "0.01", "0.010", "0.02", "0.1", "0.10", "0.3", "1", "9", "10",
        ]),
        15..17 => dice.pick(&long),
        17..19 => return json!(dice.pick(&[0.0, 0.01, 2e-2, 0.1, 0.3, 1.0, 1e-7, 1e20])),
        _ => return json!(dice.pick(&[0, 1, 10, 9_007_199_254_740_993, u64::MAX])),
    };
    let asset = match dice.below(12) {
        0..3 => return json!(amount),
        3..5 => return json!(format!("${amount}")),
        5..9 => recase(dice, "USD"),
        9..11 => keyword(dice, &["USDC", "usdc", "EUR", "1INCH"]),
        _ => dice
            .pick(&[
                "eip155:1/slip44:60",
                "eip155:1/erc20:0xAb",
                "eip155:1/erc20:0xab",
            ])
            .into(),
    };
    json!(format!("{amount} {asset}"))
}

pub fn version(dice: &mut Dice) -> Version {
    let all = "1 1 2 1.2 1.10 0.0.1 2.0.0-rc.1 2.0.0-RC.1 3.0.0-0";
    dice.one(all.split(' '))
        .and_then(value::version_text)
        .expect("these are versions")
}

/// As short as the dice say: `1.0.0`, `1.0` or `1`.
pub fn version_text(dice: &mut Dice, version: &Version) -> String {
    let Version {
        major,
        minor,
        patch,
        pre,
        ..
    } = version;
    match dice.below(3) {
        1 if pre.is_empty() && *patch == 0 => format!("{major}.{minor}"),
        2 if pre.is_empty() && *patch == 0 && *minor == 0 => format!("{major}"),
        _ => version.to_string(),
    }
}

pub fn version_value(dice: &mut Dice, version: &Version) -> Value {
    let text = version_text(dice, version);
    match text.parse::<u64>() {
        Ok(major) if dice.chance(50) => json!(major),
        _ => json!(text),
    }
}

/// `home` is the org for which a bare slug will do.
pub fn toolset_text(dice: &mut Dice, name: &ToolsetName, home: &str) -> String {
    if name.org == home && dice.chance(60) {
        name.slug.clone()
    } else {
        format!("{}/{}", name.org, name.slug)
    }
}

pub fn expiry(dice: &mut Dice, clock: i64) -> String {
    let steps = dice.pick(&[0, 1, 1, 2, 3, 6, 12, 144, 1_000, 1_000_000]);
    let seconds = (clock / EXPIRY_STEP + steps) * EXPIRY_STEP;
    let nanos = dice.pick(&[0, 0, 0, 0, 500_000_000, 1]);
    let offset = FixedOffset::east_opt(dice.pick(&[0, 0, 3600, -19_800])).expect("under a day");
    let time = DateTime::from_timestamp(seconds, nanos).expect("a time of this era");
    time.with_timezone(&offset)
        .to_rfc3339_opts(chrono::SecondsFormat::AutoSi, dice.chance(70))
}
