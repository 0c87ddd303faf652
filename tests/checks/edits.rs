//! Runs of edits.

use grantline::{Applied, Change, Edit, Engine, Policy};
use serde_json::{Value, json};

use super::{World, export, keys, load};
use crate::model::generate::Dice;

const BATCHES: usize = 8;

pub fn edits_decide_as_a_fresh_load_of_their_export(dice: &mut Dice) {
    let mut world = World::small(dice);
    for _ in 0..BATCHES {
        let before = world.engine.policy();
        let was_applied = world.edit(dice).is_some();
        let after = world.engine.policy();
        assert_eq!(after.revision(), before.revision() + u64::from(was_applied));
        let exported = export(&after);
        if !was_applied {
            assert_eq!(exported, export(&before), "a refused batch changes nothing");
            continue;
        }
        let fresh = Policy::from_json(&exported).unwrap();
        assert_eq!(export(&fresh), exported);
        world.assert_alike(dice, &Engine::new(fresh), 5);
    }
    let edited_by_the_model = load(world.model.document());
    let policy = world.engine.policy();
    assert_eq!(policy.diff(&edited_by_the_model, None).settings(), []);
}

/// One replica starts from an export and gets each batch as JSON. Another reloads each result.
pub fn replicas_export_the_same_bytes(dice: &mut Dice) {
    let mut world = World::small(dice);
    let start = Policy::from_json(&export(&world.engine.policy())).unwrap();
    let (replica, reloader) = (Engine::new(start.clone()), Engine::new(start));
    for _ in 0..BATCHES {
        let Some((edits, applied)) = world.edit(dice) else {
            continue;
        };
        let sent = serde_json::to_string(&edits).unwrap();
        let received = Edit::list_from_json(&sent).unwrap();
        assert_eq!(received, edits);
        let copy = replica.apply(received).unwrap();
        assert_eq!(export(copy.policy()), export(applied.policy()), "{sent}");
        assert_eq!(copy.revision(), applied.revision());

        // A published version may be removed and made anew only in two steps, as these were.
        let reload = Change::reload(applied.policy().to_document());
        let reloaded = reloader.apply(reload).unwrap();
        assert_eq!(export(reloaded.policy()), export(applied.policy()));
        world.assert_alike(dice, &reloader, 3);
    }
}

pub fn a_host_that_stores_what_was_applied_keeps_the_same_document(dice: &mut Dice) {
    let mut world = World::small(dice);
    let mut stored = json!(world.engine.policy().to_document());
    for _ in 0..BATCHES {
        if let Some((edits, applied)) = world.edit(dice) {
            store(&mut stored, &applied);
            let document = load(&stored).to_document();
            assert_eq!(document, applied.policy().to_document(), "{edits:?}");
        }
    }
}

fn store(stored: &mut Value, applied: &Applied) {
    for (section, name) in applied.removed() {
        let rows = stored[section.as_str()].as_object_mut().unwrap();
        assert!(rows.remove(name.as_str()).is_some(), "{name} was stored");
    }
    let items = json!(applied.written_items());
    for (section, name) in applied.written() {
        let (section, name) = (section.as_str(), name.as_str());
        assert!(keys(&items[section]).any(|key| key == name));
        stored[section][name] = items[section][name].clone();
    }
    for setting in ["official", "discovery"] {
        stored[setting] = items[setting].clone();
    }
}
