//! Random policies and steps. The same dice and model always give the same value.
//!
//! Names come from small pools, so that grants, rules and edits often meet. Inputs that could
//! fairly be read in two ways are left out: a difference from the engine should mean a bug.

mod conditions;
mod dice;
mod document;
mod edit;
mod layers;
mod payments;
mod requests;
mod values;

use serde_json::{Value, json};

use super::Model;
pub use dice::Dice;
pub use values::{PROVIDERS, price, quality, tier};

/// A valid document. Most are tiny; about one in twelve has over 64 or over 256 of something.
pub fn policy(dice: &mut Dice) -> Value {
    document::document(dice)
}

/// As [`policy`], with few of everything, for laws that try every caller, URL and tool.
pub fn small_policy(dice: &mut Dice) -> Value {
    document::sized(dice, document::Many::Nothing)
}

/// A `call`, `list` or `search` step, close to the model's clock.
pub fn request(dice: &mut Dice, model: &Model) -> Value {
    let now = now(dice, model);
    requests::request(dice, &model.policy, now)
}

/// A batch of edits, as the list that an `edit` or `diff` step holds. About two in three are valid.
pub fn edits(dice: &mut Dice, model: &Model) -> Value {
    edit::batch(dice, &model.policy, model.clock)
}

/// One condition, valid in any layer of the model's document.
pub fn condition(dice: &mut Dice, model: &Model) -> Value {
    conditions::condition(dice, &layers::Scope::new(&model.policy, None, model.clock))
}

/// A call's arguments, of the kind that conditions test.
pub fn arguments(dice: &mut Dice) -> Value {
    conditions::arguments(dice)
}

/// One set of provider rules over the model's providers.
pub fn rules(dice: &mut Dice, model: &Model) -> Value {
    layers::Scope::new(&model.policy, None, model.clock).rules(dice)
}

/// A step of any kind, with its `now`.
pub fn step(dice: &mut Dice, model: &Model) -> Value {
    // Brute force over hundreds of toolsets can take a second, so there it comes less often.
    let is_cheap = model.policy.toolsets.len() < 32;
    let mut step = match dice.below(100) {
        0..70 => return request(dice, model),
        70..82 => json!({ "edit": edits(dice, model) }),
        82..87 if !is_cheap && !dice.chance(20) => return request(dice, model),
        82..84 => json!({ "diff": edits(dice, model) }),
        84..87 => json!({ "who_can": requests::any_tool(dice, &model.policy) }),
        _ => payments::step(dice, &model.guard),
    };
    step["now"] = now(dice, model).into();
    step
}

/// Mostly a little after the clock. It is never a week behind, when a counter may be gone.
fn now(dice: &mut Dice, model: &Model) -> i64 {
    let clock = model.clock;
    let next = |period: i64| (clock / period + 1) * period;
    match dice.below(200) {
        0..100 => clock,
        100..178 => clock + dice.below(20) as i64,
        // Hours end and grants expire on these marks, so land on them and just before.
        178..184 => next(values::EXPIRY_STEP) - dice.below(2) as i64,
        184..186 => next(3600) - dice.below(2) as i64,
        186 => clock.max(model.guard.last_reserved() + 86_400 - dice.below(2) as i64),
        _ => clock - dice.pick(&[1, 2, 30, 600, 3599, 3600, 7200, 86_400]),
    }
}
