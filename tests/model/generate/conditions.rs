//! Conditions, and arguments over the same few keys and values.

use serde_json::{Value, json};

use super::layers::Scope;
use super::{Dice, values};

/// Each key as a condition writes it, with its path. The ones for numbers come first.
const KEYS: [(&str, &[&str]); 8] = [
    ("n", &["n"]),
    ("/budget/usd", &["budget", "usd"]),
    ("/list/0", &["list", "0"]),
    ("task", &["task"]),
    ("/repo", &["repo"]),
    ("x/y", &["x/y"]),
    ("/a~1b/c~01", &["a/b", "c~1"]),
    ("stra\u{df}e", &["stra\u{df}e"]),
];
const NUMERIC_KEYS: usize = 3;

pub fn condition(dice: &mut Dice, scope: &Scope) -> Value {
    let mut condition = json!({});
    dice.maybe(60, &mut condition, "tools", |d| {
        d.several(0, 3, |d| scope.pattern(d))
    });
    dice.maybe(30, &mut condition, "kinds", values::kinds);
    dice.maybe(20, &mut condition, "except", |d| {
        d.several(0, 2, |d| scope.pattern(d))
    });
    if dice.chance(30) {
        condition["approval"] = json!(true);
        return condition;
    }
    condition["arguments"] = if dice.chance(30) {
        dice.several(1, 3, alternative).into()
    } else {
        alternative(dice)
    };
    dice.maybe(25, &mut condition, "approval", |d| d.chance(60));
    condition
}

fn alternative(dice: &mut Dice) -> Value {
    let mut rules = json!({});
    for _ in 0..dice.pick(&[1, 1, 2]) {
        let key = dice.below(KEYS.len());
        let is_numeric = (key < NUMERIC_KEYS) != dice.chance(5);
        rules[KEYS[key].0] = rule(dice, is_numeric);
    }
    rules
}

fn rule(dice: &mut Dice, is_numeric: bool) -> Value {
    let one_of = |dice: &mut Dice| {
        let mut choices = dice.several(0, 3, scalar);
        choices.extend(dice.chance(80).then(|| usual(is_numeric)));
        choices
    };
    let patterns = [
        "release/*",
        "*",
        "*/*",
        "release/2",
        "*2",
        "r*e*e/2",
        "main",
        "*.*",
        "",
    ];
    let (low, high) = (|d: &mut Dice| bound(d, 0), |d: &mut Dice| bound(d, 1));
    let mut rule = match (is_numeric, dice.below(4)) {
        (_, 0) => json!({ "one_of": one_of(dice) }),
        (true, 1) => json!({ "min": low(dice) }),
        (true, 2) => json!({ "max": high(dice) }),
        (true, _) => json!({ "min": low(dice), "max": high(dice) }),
        (false, _) => json!({ "matches": dice.some(30, patterns) }),
    };
    dice.maybe(10, &mut rule, "one_of", one_of);
    dice.maybe(40, &mut rule, "optional", |d| d.chance(80));
    rule
}

/// A minimum for side 0 and a maximum for side 1, never crossed.
fn bound(dice: &mut Dice, side: usize) -> Value {
    let low = [
        json!(1),
        json!(0),
        json!(0.1),
        json!(-1.0),
        json!(-9_007_199_254_740_992_i64),
    ];
    let high = [
        json!(1.0),
        json!(100),
        json!(9_007_199_254_740_992_u64),
        json!(u64::MAX),
    ];
    dice.pick([&low[..], &high[..]][side])
}

/// The value that most rules let through.
fn usual(is_numeric: bool) -> Value {
    if is_numeric {
        json!(1)
    } else {
        json!("release/2")
    }
}

/// Values that a comparison through floats or text would mix up.
fn scalar(dice: &mut Dice) -> Value {
    const EDGE: i64 = 1 << 53;
    let texts = [
        "1",
        "true",
        "",
        "main",
        "Main",
        "release/",
        "release/../main",
        "release/2.1",
    ];
    match dice.below(8) {
        0..3 => json!(dice.pick(&texts)),
        3..5 => json!(dice.pick(&[0, 1, -1, 100, 101, EDGE, EDGE + 1, -EDGE - 1, i64::MIN])),
        5..7 => json!(dice.pick(&[1.0, 0.1, 0.099, -0.0, 100.0, 100.000_001, 1e19, 2e19])),
        _ => dice.pick(&[
            json!(true),
            json!(false),
            json!(u64::MAX),
            json!(u64::MAX - 1),
        ]),
    }
}

pub fn arguments(dice: &mut Dice) -> Value {
    let mut arguments = json!({});
    let oddness = dice.pick(&[0, 15, 50]);
    for (index, (_, path)) in KEYS.iter().enumerate() {
        let mut value = usual(index < NUMERIC_KEYS);
        if dice.chance(oddness) {
            value = match dice.below(12) {
                0..2 => continue,
                2..7 => scalar(dice),
                7 => json!([value, value]),
                8 => json!([value, scalar(dice)]),
                9 => dice.pick(&[
                    json!([[value]]),
                    json!([value, null]),
                    json!({ "n": value }),
                ]),
                10 => dice.pick(&[json!([]), Value::Null]),
                _ => json!(dice.pick(&[1e300, -1e300, 1e-40, -1e-40])),
            };
        }
        if let [_, inner] = path {
            value = match dice.below(if oddness == 0 { 1 } else { 20 }) {
                0..15 => json!({ *inner: value }),
                15 => json!({ *inner: value, inner.to_uppercase(): value }),
                16 => json!([value]),
                17 => json!({}),
                18 => Value::Null,
                _ => value,
            };
        }
        arguments[path[0]] = value;
    }
    if dice.chance(oddness) {
        // The long s, the Kelvin sign and a double s all fold to keys above.
        let twins = [
            "N",
            "Budget",
            "TASK",
            "ta\u{17f}k",
            "tas\u{212a}",
            "STRASSE",
            "approved",
        ];
        arguments[dice.pick(&twins)] = json!(true);
    }
    arguments
}
