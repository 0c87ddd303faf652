//! Documents, whole and damaged.

use grantline::{Engine, Policy, limits};
use serde_json::{Value, json};

use super::{SAMPLE, World, assert_tame, export, keys, text};
use crate::model::Model;
use crate::model::generate::{self, Dice};

const PIECES: [&str; 16] = [
    "acme",
    "hub",
    "default",
    "/",
    "*",
    "get_weather",
    "latest",
    "draft",
    "1",
    ".0",
    "all",
    "~",
    " ",
    "run_tool",
    "RESTRICTED",
    "\u{1b}[2J",
];

/// The JSON Pointer to each value below the top.
pub fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let items = (0..value.as_array().map_or(0, Vec::len)).map(|index| index.to_string());
    for step in items.chain(keys(value).map(|key| key.replace('~', "~0").replace('/', "~1"))) {
        let pointer = format!("{at}/{step}");
        pointers(
            value.pointer(&pointer[at.len()..]).unwrap(),
            &pointer,
            found,
        );
        found.push(pointer);
    }
}

/// Replaces one value, or drops or renames one of its keys.
fn damage(dice: &mut Dice, document: &mut Value) {
    let mut all = Vec::new();
    pointers(document, "", &mut all);
    let other = document.pointer(&dice.pick(&all)).unwrap().clone();
    let value = document.pointer_mut(&dice.pick(&all)).unwrap();
    let key = dice.one(keys(value)).map(String::from);
    match (
        dice.below(6),
        key.and_then(|key| value.as_object_mut()?.remove(&key)),
    ) {
        (0, Some(_)) => {}
        (1 | 2, Some(field)) => value[text(dice, &PIECES, 3)] = field,
        (0..3, None) => *value = text(dice, &PIECES, 3).into(),
        (3, _) => *value = other,
        _ => {
            *value = dice.pick(&[
                json!(null),
                json!([]),
                json!({}),
                json!(0),
                json!(-1),
                json!(1.5),
                json!(true),
            ])
        }
    }
}

pub fn a_damaged_document_is_refused_or_means_what_it_says(dice: &mut Dice) {
    let mut document = match dice.chance(50) {
        true => generate::small_policy(dice),
        false => serde_json::from_str(SAMPLE).unwrap(),
    };
    (0..dice.between(1, 2)).for_each(|_| damage(dice, &mut document));
    let loaded = any_text_is_refused_or_exported_without_loss(&document.to_string());
    let model = Model::new(&document);
    // The engine also refuses some slips that the model lets pass, such as a pattern with a space.
    if let Some(policy) = loaded {
        let model = model.unwrap_or_else(|| panic!("only the model refuses {document}"));
        let mut world = World {
            model,
            engine: Engine::new(policy),
        };
        for _ in 0..6 {
            let request = world.request(dice);
            let (got, want) = (request.ask(&world.engine), world.model.answer(&request.0));
            let agrees = crate::model::covers(&got, &want) || want["code"] == "RATE_LIMITED";
            assert!(
                agrees,
                "{request:?}\n got {got}\nwant {want}\non {document}"
            );
        }
    }
}

pub fn any_text_is_refused_or_exported_without_loss(text: &str) -> Option<Policy> {
    let problems = match Policy::from_json(text) {
        Ok(policy) => {
            let exported = export(&policy);
            let again = Policy::from_json(&exported).unwrap_or_else(|e| panic!("{e}\n{exported}"));
            assert_eq!(export(&again), exported);
            assert_eq!(policy.diff(&again, None).settings(), []);
            let warnings = policy.warnings(None);
            assert_eq!(warnings.len(), again.warnings(None).len());
            warnings.iter().for_each(|w| assert_tame(&w.to_string()));
            return Some(policy);
        }
        Err(error) => error.problems().to_vec(),
    };
    assert!((1..=limits::PROBLEMS).contains(&problems.len()));
    problems.iter().for_each(|p| assert_tame(&p.to_string()));
    None
}

pub fn export_then_load_decides_alike_and_exports_the_same(dice: &mut Dice) {
    let document = generate::policy(dice);
    let policy = any_text_is_refused_or_exported_without_loss(&document.to_string()).unwrap();
    let again = Policy::new(policy.to_document()).unwrap();
    World::of(&document).assert_alike(dice, &Engine::new(again), 20);
}
