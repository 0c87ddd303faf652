use serde_json::{Value, json};

use crate::{Desk, Ran, check};

const TYPO: &str = r#"{"format": 1,
 "agents": {"scöut": {"org": "defualt"}}}"#;

#[test]
fn exit_codes_tell_valid_from_invalid_from_unreadable() {
    check("p.json", r#"{"format": 1}"#).exits(0);
    check("p.json", TYPO).exits(1);
    check("p.txt", "{}").exits(2).says(".yaml");
    Desk::new()
        .run("check gone.json")
        .exits(2)
        .says("gone.json");
    Desk::new().run("check").exits(2);
    Desk::new().run("").exits(2);
}

#[test]
fn an_error_shows_its_path_file_line_text_and_fix() {
    let expected = r#"error: agents.scöut.org: no org is named "defualt"
 --> p.json:2:23
  |
2 |  "agents": {"scöut": {"org": "defualt"}}}
  |                       ^^^^^^^^^^^^^^^^
  |
  = help: did you mean "default"?

"#;
    assert_eq!(check("p.json", TYPO).err, expected);
}

#[test]
fn every_format_points_at_the_item_at_fault() {
    let json = "{\"format\": 1, \"tools\": {\"a\": {}},\n\"toolsets\": {\"kit\": {\"versions\": {\"1\":\n{\"tools\": [\"a\",\n  \"b\"]}}}}}";
    let yaml = "format: 1\ntools: {a: }\ntoolsets: {kit: {versions: {1: {tools: [a,\n  b]}}}}";
    let toml = "format = 1\ntools.a = {}\ntoolsets.kit.versions.1.tools = ['a',\n  'b']";
    for (name, text) in [("p.json", json), ("p.yaml", yaml), ("p.toml", toml)] {
        check(name, text).exits(1).says(&format!("{name}:4:3\n"));
    }
}

#[test]
fn a_place_behind_an_alias_falls_back_to_the_one_around_it() {
    let yaml = "format: 1\ntools: {a: &x {kind: read}}\nagents:\n  b: *x";
    let ran = check("p.yaml", yaml).says("agents.b.kind: unknown field");
    ran.says("p.yaml:4:3").says("calls_per_hour\n");
}

#[test]
fn the_written_conformance_cases_are_refused_with_their_paths() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/conformance");
    for file in ["invalid.jsonl", "invalid-conditions.jsonl"] {
        for line in std::fs::read_to_string(format!("{folder}/{file}"))
            .unwrap()
            .lines()
        {
            let case: Value = serde_json::from_str(line).unwrap();
            let ran = check("p.json", case["text"].as_str().unwrap()).exits(1);
            let mentions = case["mentions"].as_array().unwrap().iter();
            mentions.filter_map(Value::as_str).fold(ran, Ran::says);
        }
    }
}

#[test]
fn errors_in_one_long_line_stay_short_and_keep_their_columns() {
    let agents = (0..150).map(|i| (format!("a{i}"), json!({"org": "nowhere"})));
    let policy = json!({
        "format": 1,
        "tools": {"t": {"description": "x".repeat(1 << 20)}},
        "agents": serde_json::Map::from_iter(agents),
    })
    .to_string();
    let column = policy.find(r#""org""#).unwrap() + 1;
    let ran = check("p.json", policy).says(&format!("p.json:1:{column}\n"));
    let ran = ran.says("50 more").says("150 errors");
    assert!(ran.err.len() < 60_000, "{}", ran.err.len());
}

#[test]
fn json_output_has_paths_and_lines() {
    let ran = Desk::new().with("p.json", TYPO).run("check --json p.json");
    let report = ran.exits(1).json();
    assert_eq!(report["ok"], false);
    assert_eq!(report["errors"][0]["path"], "agents.scöut.org");
    assert_eq!(report["errors"][0]["line"], 2);
}

#[test]
fn control_characters_are_never_printed_raw() {
    let desk = Desk::new()
        .with("raw.json", "{\"format\": 1, \"\u{9b}2J\u{7}\": 1}")
        .with(
            "p.json",
            "{\"format\": 1, \"tools\": {\"\\u001b[2J\u{9b}\u{202e}\": {}}}",
        )
        .with("p.yaml", "format: 1\nx: \u{7}\u{1b}[2J")
        .with("p.toml", "format = 1 # \u{7}\u{1b}[2J")
        .with(
            "t.json",
            r#"[{"name": "a", "description": "\u009b2J\u007f\u202e"}]"#,
        );
    for words in [
        "check raw.json",
        "check p.json",
        "check --json p.json",
        "check p.yaml",
        "check p.toml",
        "check \u{9b}2J.json",
        "\u{9b}2J",
        "import t.json",
    ] {
        let ran = desk.run(words).says("2J").omits("\u{202e}");
        let raw = |c: char| c.is_control() && c != '\n';
        assert!(!ran.out.contains(raw) && !ran.err.contains(raw), "{ran:?}");
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let desk = Desk::new().with("p.json", TYPO);
    for (words, code) in [
        ("schema", 0),
        ("completions bash", 0),
        ("--help", 0),
        ("check p.json", 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = desk.command(words);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(code), "{words}");
    }
}

#[test]
fn the_schema_and_the_completions_come_from_the_types() {
    let schema = Desk::new().run("schema").exits(0).json();
    assert_eq!(schema["required"], json!(["format"]));
    assert!(schema["$defs"]["Credential"]["properties"]["read_only"].is_object());
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let ran = Desk::new().run(&format!("completions {shell}"));
        ran.exits(0).says("trust-annotations");
    }
}
