//! Layers only narrow, and every way of asking gets the one decision.

use grantline::discover::Dispatch;
use grantline::{Call, Caller, Engine, meter::Tally};
use serde_json::{Value, json};

use crate::checks::{Request, World, denied, keys, load, names, verdict};
use crate::holds;
use crate::model::generate;

/// Asserts that whatever `narrow` allows, `wide` does too, with each of its providers.
fn assert_within(narrow: &Value, wide: &Value, request: &Request) {
    let key = if request.is_call() {
        "providers"
    } else {
        "tools"
    };
    if let Some(few) = narrow[key].as_array() {
        let all = wide[key].as_array();
        let is_within = all.is_some_and(|all| few.iter().all(|one| all.contains(one)));
        assert!(is_within, "{request:?}: {narrow} is more than {wide}");
    }
}

/// Each request as a call or a list of callable tools, since pages and modes are not rights.
fn requests(world: &World, dice: &mut generate::Dice) -> Vec<Request> {
    dice.several(40, 40, |dice| {
        let step = world.request(dice).0;
        let mut step = step.as_object().unwrap().clone();
        if !step.contains_key("call") {
            step.remove("search");
            step.insert("list".into(), "callable".into());
        }
        Request(step.into())
    })
}

#[test]
fn a_credential_never_adds_a_tool_or_a_provider() {
    holds(30, |dice| {
        let world = World::small(dice);
        for request in requests(&world, dice) {
            if let Caller::Credential(name) = request.caller()
                && let Some(credential) = world.model.document()["credentials"].get(name)
            {
                let mut by_agent = request.clone();
                by_agent.0["agent"] = credential["agent"].clone();
                assert_within(
                    &request.ask(&world.engine),
                    &by_agent.ask(&world.engine),
                    &request,
                );
            }
        }
    });
}

#[test]
fn a_filter_or_read_tool_never_adds_a_tool_or_a_provider() {
    holds(30, |dice| {
        let world = World::small(dice);
        for request in requests(&world, dice) {
            let mut plain = request.clone();
            plain.0["url"] = request.url().split('?').next().into();
            plain.0["door"] = "direct".into();
            assert_within(
                &request.ask(&world.engine),
                &plain.ask(&world.engine),
                &request,
            );
        }
    });
}

#[test]
fn adding_a_condition_never_allows_a_refused_call() {
    holds(30, |dice| {
        let world = World::small(dice);
        let mut document = json!(world.engine.policy().to_document());
        let section = dice.pick(&["orgs", "agents", "credentials"]);
        for layer in document[section]
            .as_object_mut()
            .into_iter()
            .flat_map(|all| all.values_mut())
        {
            let mut conditions = layer["conditions"].as_array().cloned().unwrap_or_default();
            conditions.insert(
                dice.below(conditions.len() + 1),
                generate::condition(dice, &world.model),
            );
            layer["conditions"] = conditions.into();
        }
        let stricter = Engine::new(load(&document));
        for mut request in requests(&world, dice) {
            request.0["arguments"] = generate::arguments(dice);
            assert_within(
                &request.ask(&stricter),
                &request.ask(&world.engine),
                &request,
            );
        }
    });
}

#[test]
fn a_tool_is_listed_exactly_when_it_is_callable() {
    holds(30, |dice| {
        let world = World::small(dice);
        let mut document = world.model.document().clone();
        // Conditions hide no tool, so without them the list is the same and every call gets through.
        for section in ["orgs", "agents", "credentials"] {
            for layer in document[section]
                .as_object_mut()
                .into_iter()
                .flat_map(|all| all.values_mut())
            {
                layer["conditions"] = json!([]);
            }
        }
        let unconditional = Engine::new(load(&document));
        for request in requests(&world, dice) {
            let Ok(mut session) = request.session(&world.engine) else {
                continue;
            };
            let mut callable = Vec::from_iter(keys(&document["tools"]).filter(|&tool| {
                let call = Call::new(tool).at(request.now());
                unconditional
                    .decide_unmetered(request.caller(), request.url(), call)
                    .is_ok()
            }));
            callable.sort_unstable();
            assert_eq!(names(&session.callable(request.now()).unwrap()), callable);
        }
    });
}

#[test]
fn run_tool_decides_as_a_direct_call() {
    holds(30, |dice| {
        let world = World::small(dice);
        for _ in 0..30 {
            let mut request = world.call(dice);
            request.0["door"] = "direct".into();
            let outer = json!({ "name": request.0["call"], "arguments": request.0["arguments"] });
            let mut call = request.clone();
            (call.0["call"], call.0["arguments"]) = ("run_tool".into(), outer);
            let got = match request.session(&world.engine) {
                Err(denial) => denied(&denial),
                Ok(mut session) => match session.dispatch_unmetered(call.call()) {
                    Ok(Dispatch::Run { permit, .. }) => verdict(permit.settle(Tally::Counted)),
                    Ok(Dispatch::Answer(answer)) => answer,
                    Err(denial) => denied(&denial),
                },
            };
            let arguments = &request.0["arguments"];
            match arguments.is_object() || arguments.is_null() {
                true => assert_eq!(got, request.ask(&world.engine), "{request:?}"),
                false => assert_eq!(got["allow"], false, "{request:?}"),
            }
        }
    });
}
