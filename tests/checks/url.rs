//! URLs, from any text.

use grantline::{Engine, Path, View};
use serde_json::json;

use super::compare::{Comparison, Seen};
use super::{Request, SAMPLE, assert_tame, load, text};
use crate::model::START;
use crate::model::generate::Dice;

const PATHS: [&str; 6] = [
    "",
    "/",
    "/my/research",
    "/My/research@1",
    "/@hub/code",
    "/@acme/research",
];
const IN_PATHS: [&str; 14] = [
    "/",
    "my",
    "@",
    "%40",
    "%2F",
    "%",
    "hub",
    "code",
    "research",
    "@latest",
    "@DRAFT",
    "@1",
    ".0",
    "@2.0.0-rc.1",
];
const KEYS: [&str; 7] = [
    "tools=",
    "category=",
    "toolsets=",
    "free",
    "READONLY",
    "discovery=",
    "%74ools",
];
const IN_QUERIES: [&str; 18] = [
    "get_weather",
    "ledger",
    "push_files",
    "Weather",
    "research",
    "hub/code",
    "all",
    "full",
    ",",
    "%2c",
    "+",
    "%20",
    "%",
    "%C3",
    "=",
    "=1",
    "=false",
    "?",
];

/// Each way of asking reads a URL as the model does, and its query only narrows its path.
pub fn any_url_is_read_as_the_model_reads_it(dice: &mut Dice) {
    let document = serde_json::from_str(SAMPLE).unwrap();
    let (mut comparison, engine) = (Comparison::new(&document), Engine::new(load(&document)));
    for _ in 0..8 {
        let noise = dice.pick(&[0, 0, 1, 5]);
        let path = dice.pick(&PATHS).to_owned() + &text(dice, &IN_PATHS, noise);
        let path = path.replace('?', "");
        let parameter = |d: &mut Dice| d.pick(&KEYS).to_owned() + &text(d, &IN_QUERIES, 3);
        let url = format!("{path}?{}", dice.several(0, 3, parameter).join("&"));
        if let Ok(parsed) = path.parse::<Path>() {
            assert_eq!(parsed.as_str().parse::<View>().unwrap(), View::new(parsed));
        }
        if let Err(denial) = url.parse::<View>() {
            assert_tame(&denial.to_string());
        }

        let agent = dice.pick(&["surveyor", "scout", "admin"]);
        let step = |url: &str, key: &str, value: &str| json!({ "agent": agent, "url": url, key: value, "now": START });
        for (key, value) in [
            ("call", "get_weather"),
            ("list", "callable"),
            ("list", "advertised"),
        ] {
            comparison.take(step(&url, key, value), &mut Seen::default());
        }
        let [narrow, wide] =
            [&url, &path].map(|url| Request(step(url, "list", "callable")).ask(&engine));
        for tool in narrow["tools"].as_array().into_iter().flatten() {
            assert!(wide["tools"].as_array().unwrap().contains(tool), "{url}");
        }
    }
}
