//! Files as people save them.

use serde_json::{Value, json};

use crate::{Desk, check};

/// What a file was read as: a sync with nothing to do prints the policy.
fn read(name: &str, content: impl AsRef<[u8]>) -> Value {
    let desk = Desk::new().with(name, content).with("none.json", "[]");
    let ran = desk.run(&format!("import none.json --prefix none_ --into {name}"));
    ran.exits(0).json()
}

const JSON: &str = r#"{"format": 1,

  "tools": {"météo": {"description": "天気\nhoy", "input_schema": {"default": "2027-01-15"}}},
  "agents": {"zoë": {}},
  "credentials": {"k": {"agent": "zoë", "expires_at": "2027-01-15T08:00:00Z"}}}
"#;

const YAML: &str = "# A comment
---
format: 1

tools:
  météo:
    description: |-
      天気
      hoy
    input_schema: {default: 2027-01-15}
agents:
  zoë:  # nothing yet
credentials:
  k: {agent: zoë, expires_at: 2027-01-15 09:00:00+01:00}
---
";

const TOML: &str = r#"format = 1 # A comment

[tools."météo"]
description = "天気\nhoy"
input_schema = { default = 2027-01-15 }
[agents."zoë"]
[credentials.k]
agent = "zoë"
expires_at = 2027-01-15T09:00:00+01:00
"#;

#[test]
fn every_way_to_save_a_policy_reads_alike() {
    let expected: Value = serde_json::from_str(JSON).unwrap();
    for (name, text) in [
        ("p.json", JSON),
        ("P.JSON", JSON),
        ("p.yaml", YAML),
        ("p.Yml", YAML),
        ("p.toml", TOML),
    ] {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
        let saved: [Vec<u8>; 4] = [
            text.into(),
            marked.clone().into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ];
        for bytes in saved {
            assert_eq!(read(name, bytes), expected, "{name}");
        }
    }
}

#[test]
fn a_format_can_be_named_where_the_file_has_no_extension() {
    let desk = Desk::new().with("policy", YAML);
    desk.run("check policy --format yaml").exits(0);
}

#[test]
fn bytes_that_are_no_text_name_the_cause() {
    let latin1 = check("p.yaml", b"format: 1\nagents: {zo\xeb: }");
    latin1.exits(1).says("save it as UTF-8").says("p.yaml:2:12");
    check("p.json", b"{\0}\0").exits(1).says("UTF-16");
    check("p.toml", " \n").exits(1).says("empty");
    check("p.yaml", "# soon\n---\n")
        .exits(1)
        .says("no settings");
}

#[test]
fn slips_in_json_name_the_cause() {
    for (text, cause) in [
        ("{\"format\": 1, // note\n}", "no comments"),
        ("{“format”: 1}", "straight double quotes"),
        ("{\"format\": 1,}", "trailing comma"),
        ("{\"format\": 1,\n", "EOF"),
    ] {
        check("p.json", text).exits(1).says(cause).says("p.json:1:");
    }
}

#[test]
fn text_from_a_web_page_names_the_cause() {
    for (name, text) in [("p.json", JSON), ("p.yaml", YAML), ("p.toml", TOML)] {
        check(name, format!("```\n{text}```"))
            .exits(1)
            .says("Markdown fence");
        let spaced = text.replacen(" 1", "\u{a0}1", 1);
        check(name, spaced).exits(1).says("special space");
    }
    let yaml = "format: 1\norgs: {a: {conditions: [{arguments: {c: {one_of: [x,\u{a0}y]}}}]}}";
    check("p.yaml", yaml).exits(1).says("special space");
}

#[test]
fn yaml_with_two_readings_is_refused_with_the_cause() {
    for (text, cause) in [
        ("tools: {a: {enabled: no}}", "tools.a.enabled: a bare no"),
        (
            "orgs: {a: {conditions: [{arguments: {c: {one_of: [NO]}}}]}}",
            "one_of[0]: a bare NO",
        ),
        ("orgs: {a: {calls_per_hour: 010}}", "a bare 010"),
        ("orgs: {a: {calls_per_hour: 0x10}}", "a bare 0x10"),
        ("orgs: {a: {calls_per_hour: 1_000}}", "a bare 1_000"),
        ("tools: {a: {input_schema: {default: 1:30}}}", "a bare 1:30"),
        (
            "toolsets: {k: {versions: {1.10: {tools: []}}}}",
            "1.10 would read as 1.1",
        ),
        ("agents: {a: , a: }", "\"a\" stands twice"),
        (
            "tools: {a: {input_schema: {x: 1, 'x': 2}}}",
            "\"x\" stands twice",
        ),
        ("agents: {null: }", "null or empty"),
        (
            "agents:\n  a:\n    access:\n    # mode: RESTRICTED",
            "agents.a.access",
        ),
        (
            "agents: {a: {access: {mode: ALL, deny: [*_x]}}}",
            "in quotes",
        ),
        (
            "agents: {a: {access: {mode: ALL, deny: [!x ]}}}",
            "!x is a YAML tag",
        ),
        (
            "agents: {a: {access: {mode: ALL, deny: x}}}",
            "expected a list",
        ),
        (
            "agents: {a: {access: {mode: ALL, deny: [[x]]}}}",
            "expected text",
        ),
        ("agents: {a: []}", "expected a map"),
        (
            "agents: {a: {calls_per_hour: 1.5}}",
            "expected a whole number",
        ),
        ("providers: {a: {quality: high}}", "expected a number"),
        ("tools: {a: {enabled: 'false'}}", "expected true or false"),
        ("tools: {a: {input_schema: {maximum: .inf}}}", "not finite"),
        (
            "credentials: {k: {agent: a, expires_at: 2027-01-15}}",
            "with an offset",
        ),
        ("---\nagents: {}", "several YAML documents"),
        ("tools: &t {a: *t}", "its own anchor"),
    ] {
        let ran = check("p.yaml", format!("format: 1\n{text}\n"));
        ran.exits(1).says(cause).says("p.yaml:").omits(" at line ");
    }
}

#[test]
fn a_yaml_name_is_read_as_it_is_written() {
    let names = ["0.5", "007", "0xB", "1.1", "1.10", "11", "7", "no", "true"];
    let policy = read(
        "p.yaml",
        format!("format: 1\nagents:\n  {}:", names.join(":\n  ")),
    );
    assert!(policy["agents"].as_object().unwrap().keys().eq(names));
}

#[test]
fn a_yaml_merge_key_merges_and_own_keys_win() {
    let yaml = "format: 1\nagents:\n  a: &base {calls_per_hour: 1, access: {mode: RESTRICTED}}\n  b: {calls_per_hour: 2, <<: *base}";
    let expected = json!({"access": {"mode": "RESTRICTED"}, "calls_per_hour": 2});
    assert_eq!(read("p.yaml", yaml)["agents"]["b"], expected);
}

#[test]
fn slips_in_toml_name_the_cause() {
    for (text, cause) in [
        ("format = 1", "duplicate key"),
        ("tools.a.kind = 'raed'", "destructive)\n"),
        (
            "credentials.k = {agent = 'a', expires_at = 2027-01-15T08:00:00}",
            "with an offset",
        ),
    ] {
        let ran = check("p.toml", format!("format = 1\n{text}\n"));
        ran.exits(1).says(cause).says("p.toml:2:");
    }
}

#[test]
fn input_past_a_limit_is_refused_before_it_is_built() {
    let mut laughs = String::from("format: 1\ntools:\n t:\n  extra:\n   l0: &l0 [x]\n");
    for i in 1..30 {
        laughs += &format!("   l{i}: &l{i} [*l{0}, *l{0}, *l{0}]\n", i - 1);
    }
    check("p.yaml", laughs).exits(1).says("aliases stand for");

    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let json = format!(r#"{{"format": 1, "tools": {{"t": {{"extra": {{"x": {deep}}}}}}}}}"#);
    check("p.json", &json).exits(1).says("recursion limit");
    check("p.yaml", &json).exits(1).says("flatten it");
    check("p.toml", format!("x = {deep}"))
        .exits(1)
        .says("flatten it");

    for (name, mib) in [("p.json", 512), ("p.yaml", 128), ("p.toml", 32)] {
        let desk = Desk::new();
        let sparse = std::fs::File::create(desk.path(name)).unwrap();
        sparse.set_len((mib << 20) + 1).unwrap();
        let ran = desk.run(&format!("check {name}"));
        ran.exits(1).says(&format!("over {mib} MiB"));
    }
}

#[test]
fn a_mistyped_value_is_named_in_plain_words() {
    let provider = |body: &str| format!(r#"{{"format": 1, "providers": {{"p": {{{body}}}}}}}"#);
    for (name, text, words) in [
        ("p.json", r#"{"format": 1.0}"#, "expected a whole number"),
        ("p.toml", "format = '1'", "in digits, without quotes"),
        (
            "p.json",
            &provider(r#""quality": "n/a""#),
            "expected a number",
        ),
        ("p.json", &provider(r#""quality": NaN"#), "JSON has no NaN"),
        ("p.json", &provider(r#""enabled": "no""#), "true or false"),
        ("p.yaml", "format: 1\ntools:\n\tt: {}\n", "with spaces"),
        ("p.json", "format: 1", "YAML or TOML needs that extension"),
        ("p.yaml", "format = 1\n[tools]\n", "if this is TOML"),
        (
            "p.yaml",
            "format: 1\nagents: {a: {access: {mode: RESTRICTED, tools: [1.10]}}}",
            "as a string or an object\n",
        ),
        (
            "p.toml",
            "format = 1\nagents.a.org = 7",
            "found 7, but expected a name\n",
        ),
        ("p.toml", "format = 1\r[tools]\r", "LF or CRLF"),
    ] {
        check(name, text).exits(1).says(words).omits("64");
    }
}

#[test]
fn an_export_is_the_same_policy_as_json() {
    let yaml = include_str!("../../../../examples/code-hosting.yaml");
    let desk = Desk::new().with("p.yaml", yaml);
    let json = desk.run("export p.yaml").exits(0).out;
    grantline::Policy::from_json(&json).unwrap();
    let desk = desk.with("p.json", json).with("bad.yaml", "format: 2");
    let diff = desk.run("diff p.yaml p.json --json").exits(0).json();
    assert_eq!(diff["changes"], serde_json::json!([]));
    assert_eq!(diff["settings"], serde_json::json!([]));
    assert_eq!(desk.run("export bad.yaml").exits(1).out, "");
}

#[test]
fn a_policy_can_come_from_standard_input() {
    let desk = Desk::new().with("p.json", r#"{"format": 1, "tools": {"t": {}}}"#);
    let same = desk.feed("diff - p.json --format yaml", "format: 1\ntools: {t: }");
    same.exits(0).says("No changes");
    desk.feed("check -", "format: 1").exits(2).says("--format");
    let steps = desk.feed("replay - --format yaml", "format: 1");
    steps.exits(2).says("as a file");
    desk.run("import p.json --format yaml")
        .exits(2)
        .says("--into");
}
