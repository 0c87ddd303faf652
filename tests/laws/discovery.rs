//! Discovery depends on the callable tools and on nothing else.

use grantline::discover::Dispatch;
use grantline::{Call, Engine, Policy, Session, Time};
use serde_json::{Value, json};

use crate::checks::{Request, World, export, keys, load, names};
use crate::model::generate::{self, Dice};
use crate::{at, holds};

const WORDS: [&str; 12] = [
    "weather",
    "forecast",
    "invoice",
    "invoices",
    "create",
    "repository",
    "delete",
    "city",
    "kit",
    "web",
    "daily",
    "天气预报",
];

fn sentence(dice: &mut Dice) -> String {
    dice.several(1, 6, |dice| dice.pick(&WORDS)).join(" ")
}

fn wording(dice: &mut Dice) -> Value {
    let properties = json!({ dice.pick(&WORDS): { "description": sentence(dice) } });
    json!({ "description": sentence(dice), "input_schema": { "properties": properties } })
}

/// Gives some tools new words, by edits.
fn reword(dice: &mut Dice, world: &mut World, percent: usize) {
    let tools = dice.some(percent, keys(&world.model.document()["tools"]));
    let patch = |tool| json!({ "patch": "tools", "name": tool, "value": wording(dice) });
    let batch = Value::from_iter(tools.into_iter().map(patch));
    world.apply(&batch).unwrap();
}

/// Calls of meta tools about these tools, and about slips for their names.
fn questions(dice: &mut Dice, tools: &Value) -> Vec<(&'static str, Value)> {
    let mut questions = vec![("list_toolsets", json!({})), ("search_tools", json!({}))];
    for _ in 0..4 {
        let mut search = json!({ "query": sentence(dice), "limit": dice.pick(&[2, 500]) });
        dice.maybe(25, &mut search, "toolset", |d| {
            d.pick(&["kit", "ops", "hub/kit"])
        });
        questions.push(("search_tools", search));
    }
    for tool in dice
        .several(4, 4, |d| d.one(keys(tools)))
        .into_iter()
        .flatten()
    {
        questions.push(("describe_tool", json!({ "name": tool })));
        questions.push(("search_tools", json!({ "query": tool })));
        questions.push(("run_tool", json!({ "name": format!("{tool}§") })));
    }
    questions
}

/// All that the agent would read.
fn answers(session: &mut Session, questions: &[(&str, Value)], now: Time) -> Vec<Value> {
    let list = session.advertised(now);
    let list = list.map_or_else(
        |denial| json!(denial),
        |list| json!([list, list.fingerprint()]),
    );
    let answer = |(tool, given): &(&str, Value)| match session
        .dispatch(Call::new(tool).arguments(given).at(now))
    {
        Ok(Dispatch::Answer(answer)) => answer,
        Ok(Dispatch::Run { .. }) => panic!("no tool is named as in {given}"),
        Err(denial) => json!(denial),
    };
    questions.iter().map(answer).chain([list]).collect()
}

/// Deletes each tool that is not kept from an exported document, with every mention of it.
fn delete_tools(value: &mut Value, key: &str, is_kept: &dyn Fn(&str) -> bool) {
    let names_tools = ["tools", "draft", "deny", "except", "core"].contains(&key);
    let stays = |name: &str| !names_tools || name.contains('*') || is_kept(name);
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| stays(name));
            let inner = fields
                .iter_mut()
                .filter(|(key, _)| !names_tools && *key != "arguments");
            inner.for_each(|(key, field)| delete_tools(field, key, is_kept));
        }
        Value::Array(items) => {
            items.retain(|item| item.as_str().or(item["tool"].as_str()).is_none_or(stays));
            items
                .iter_mut()
                .for_each(|item| delete_tools(item, "", is_kept));
        }
        _ => {}
    }
}

#[test]
fn discovery_answers_as_if_the_hidden_tools_were_deleted() {
    holds(15, |dice| {
        let mut world = World::small(dice);
        reword(dice, &mut world, 90);
        let mut document = json!(world.engine.policy().to_document());
        document["discovery"]["mode"] = dice.pick(&["full", "search"]).into();
        let engine = Engine::new(load(&document));
        for request in dice.several(4, 4, |dice| world.request(dice)) {
            let is_fixed = !request.url().to_lowercase().contains("auto");
            let (Ok(mut session), true) = (request.session(&engine), is_fixed) else {
                continue;
            };
            let (mut pruned, now) = (document.clone(), request.now());
            let callable = session.callable(now).unwrap();
            delete_tools(&mut pruned, "", &|tool| names(&callable).contains(&tool));
            assert_eq!(keys(&pruned["tools"]).count(), callable.len());
            let mut alone = request.session(&Engine::new(load(&pruned))).unwrap();
            let asked = questions(dice, &document["tools"]);
            let got = answers(&mut session, &asked, now);
            assert_eq!(got, answers(&mut alone, &asked, now), "{request:?}");
        }
    });
}

fn assert_as_fresh(dice: &mut Dice, world: &World, request: &Request, session: &mut Session) {
    let fresh = Engine::new(Policy::from_json(&export(&world.engine.policy())).unwrap());
    let asked = questions(dice, &world.model.document()["tools"]);
    let got = answers(session, &asked, request.now());
    if let Ok(mut fresh) = request.session(&fresh)
        && got[0]["code"] != "UNKNOWN_CALLER"
    {
        assert_eq!(
            got,
            answers(&mut fresh, &asked, request.now()),
            "{request:?}"
        );
    }
}

#[test]
fn after_edits_and_expiries_discovery_answers_as_a_fresh_load_does() {
    holds(10, |dice| {
        let mut world = World::of(&generate::small_policy(dice));
        let mut request = world.request(dice);
        request.0["url"] = "/".into();
        let Ok(mut session) = request.session(&world.engine) else {
            return;
        };
        for _ in 0..6 {
            match dice.below(3) {
                0 => reword(dice, &mut world, 50),
                1 => drop(world.edit(dice)),
                _ => {
                    request.0["now"] = at(dice.pick(&[0, 600, 3600, 90_000])).unix_seconds().into()
                }
            }
            assert_as_fresh(dice, &world, &request, &mut session);
        }
    });
}

#[test]
fn the_index_of_a_large_catalog_follows_tools_that_come_and_go() {
    holds(1, |dice| {
        let tools = Value::from_iter((0..600).map(|n| (format!("t{n}"), wording(dice))));
        let mut world = World::of(&json!({ "format": 1, "tools": tools, "agents": { "a": {} } }));
        let request = Request(json!({ "agent": "a", "now": 0 }));
        let mut session = request.session(&world.engine).unwrap();
        assert!(session.search("weather", None).unwrap().total > 25);
        for round in 0..2 {
            let batch = json!([
                { "remove": "tools", "name": format!("t{}", dice.below(600)) },
                { "put": "tools", "name": format!("new_invoice{round}"), "value": wording(dice) },
                { "put": "tools", "name": format!("t{}", dice.below(600)), "value": wording(dice) },
            ]);
            world.apply(&batch).unwrap();
            assert_as_fresh(dice, &world, &request, &mut session);
        }
    });
}
