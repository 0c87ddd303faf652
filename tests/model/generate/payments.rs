//! Steps for the payment guard.

use serde_json::{Value, json};

use super::super::payment::Guard;
use super::{Dice, values};

const PATHS: [&str; 7] = [
    "/",
    "/my/kit",
    "/MY/kit@draft/",
    "/my/kit@1",
    "/my/kit@1.0.0",
    "/@hub/kit",
    "/%40hub/kit@latest",
];

pub fn step(dice: &mut Dice, guard: &Guard) -> Value {
    let id = format!("id{}", dice.below(16));
    let mut step = match (dice.below(20), dice.one(guard.payments())) {
        (0..4, _) => return json!({ "limits": limits(dice) }),
        (4, _) => return json!({ "release": id }),
        (5..9, Some((id, price, payee))) => {
            let amount = format!("{} {}", price.amount.normalize(), price.asset);
            let mut again = json!({ "pay": id, "amount": amount, "payee": payee });
            dice.maybe(15, &mut again, "payee", address);
            again
        }
        _ => json!({ "pay": id, "amount": amount(dice), "payee": address(dice) }),
    };
    dice.maybe(60, &mut step, "url", |dice| {
        let path = if dice.chance(8) {
            "/nope"
        } else {
            dice.pick(&PATHS)
        };
        format!("{path}{}", dice.pick(&["", "", "?free=0", "?nonsense"]))
    });
    step
}

fn amount(dice: &mut Dice) -> Value {
    if dice.chance(30) {
        values::price(dice)
    } else {
        json!(dice.pick(&["0.1", "0.10 usd", "$0.2", "0.3", "0.5", "0.51", "0.1 USDC"]))
    }
}

fn limits(dice: &mut Dice) -> Value {
    let asset = dice.pick(&["", "", "", " USD", " usd", " usdc"]);
    // At 10, adding the smallest amount needs more digits than a decimal has.
    let pairs = [
        ("0.2", "0.3"),
        ("0.2", "0.6"),
        ("0.5", "0.5"),
        ("0.5", "1"),
        ("10", "10"),
        ("1", "5"),
    ];
    let (per_call, per_day) = dice.pick(&pairs);
    let mut limits =
        json!({ "per_call": format!("{per_call}{asset}"), "per_day": format!("{per_day}{asset}") });
    dice.maybe(60, &mut limits, "providers", |dice| match dice.below(20) {
        0..8 => json!("off"),
        8..19 => json!(dice.several(0, 4, address)),
        _ => (0..dice.between(100, 101))
            .map(|n| format!("0x{n:040x}"))
            .collect(),
    });
    dice.maybe(50, &mut limits, "paid_urls", |dice| match dice.below(10) {
        0..5 => json!("off"),
        5..9 => json!(dice.some(40, PATHS)),
        _ => json!([dice.pick(&["/nope", "/@hub/kit@draft", "/my/kit/x"])]),
    });
    match dice.below(25) {
        0..23 => {}
        23 => limits["per_day"] = json!("1 EUR"),
        _ => limits = json!({ "per_call": per_call }),
    }
    limits
}

fn address(dice: &mut Dice) -> String {
    let hex = dice.pick(&["ab", "aB", "AB", "12"]).repeat(20);
    match dice.below(20) {
        0..11 => format!("0x{hex}"),
        11..16 => format!("eip155:{}:0x{hex}", dice.pick(&[1, 8453])),
        16..18 => dice.pick(&["solana:main:abc", "solana:main:AbC"]).into(),
        18 => dice.pick(&["skycast", "", "solana:abc"]).into(),
        _ => format!("0x{}", &hex[1..]),
    }
}
