//! The written cases in `tests/conformance`.

use grantline::Policy;
use grantline_replay::Replay;
use serde_json::Value;

use crate::checks::{load, replayed};
use crate::model::{Model, covers};

macro_rules! cases {
    ($($file:literal),*) => {
        [$(include_str!(concat!("../conformance/", $file, ".jsonl"))),*].map(lines)
    };
}

fn lines(file: &str) -> Vec<Value> {
    let lines = file.lines().map(|line| serde_json::from_str(line).unwrap());
    lines.collect()
}

#[test]
fn each_step_gets_its_written_answer() {
    for file in cases!(
        "access",
        "analysis",
        "conditions",
        "corners",
        "discovery",
        "edits",
        "limits",
        "payments",
        "providers",
        "urls"
    ) {
        let mut replay = Replay::new(load(&file[0]["policy"]));
        for case in &file[1..] {
            let got = replayed(&mut replay, &case["step"]);
            assert!(covers(&got, &case["expect"]), "{case}\ngot {got}");
        }
    }
}

#[test]
fn each_invalid_document_is_refused_in_its_written_words() {
    for case in cases!("invalid", "invalid-conditions").concat() {
        let text = case["text"].as_str().unwrap();
        let error = Policy::from_json(text).expect_err(text).to_string();
        for words in case["mentions"].as_array().unwrap() {
            assert!(
                error.contains(words.as_str().unwrap()),
                "{case}\ngot {error}"
            );
        }
    }
}

#[test]
fn the_model_gives_the_written_answers_too() {
    for file in cases!(
        "access",
        "analysis",
        "conditions",
        "corners",
        "edits",
        "limits",
        "payments",
        "providers",
        "urls"
    ) {
        let mut model = Model::new(&file[0]["policy"]).unwrap();
        for case in &file[1..] {
            let got = model.answer(&case["step"]);
            assert!(covers(&got, &case["expect"]), "{case}\ngot {got}");
        }
    }
}
