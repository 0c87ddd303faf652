use serde_json::json;

use crate::Desk;

const TOOLS: &str = r#"{"tools": [
  {"name": "get", "annotations": {"readOnlyHint": true}, "inputSchema": {"z": 1, "a": 2}},
  {"name": "drop"}
]}"#;

fn desk() -> Desk {
    Desk::new().with("t.json", TOOLS)
}

#[test]
fn an_import_is_a_valid_policy_and_says_what_it_assumed() {
    let desk = desk().with("sets.json", r#"{"kit": ["get"]}"#);
    let ran = desk.run("import t.json --toolsets sets.json").exits(0);
    assert!(ran.err.contains("destructive") && ran.err.contains("--trust-annotations"));
    assert_eq!(
        ran.json()["toolsets"]["default/kit"]["draft"],
        json!(["get"])
    );
    desk.with("p.json", ran.out).run("check p.json").exits(0);
}

#[test]
fn a_schema_keeps_the_order_of_its_keys() {
    let ran = desk().feed("import - --prefix gh_ --trust-annotations", TOOLS);
    let tool = &ran.says("1 read, 0 write, 1 destructive").json()["tools"]["gh_get"];
    assert_eq!(tool["input_schema"].to_string(), r#"{"z":1,"a":2}"#);
}

#[test]
fn a_refused_import_points_into_the_file_at_fault_and_prints_no_policy() {
    let desk = desk()
        .with("meta.json", "[\n{\"name\": \"search_tools\"}]")
        .with("sets.json", r#"{"kit": ["gte"]}"#);
    for (words, code, said) in [
        ("import meta.json", 1, "meta.json:2:2"),
        ("import meta.json", 1, "--prefix"),
        ("import t.json --toolsets sets.json", 1, "sets.json:1:10"),
        ("import t.json --prefix a,b", 2, "prefix"),
        ("import t.json --into gone.json", 2, "gone.json"),
    ] {
        assert_eq!(desk.run(words).exits(code).says(said).out, "");
    }
}

#[test]
fn a_page_is_imported_with_a_warning() {
    let ran = desk().feed(
        "import -",
        r#"{"tools": [{"name": "a"}], "nextCursor": "2"}"#,
    );
    ran.exits(0).says("warning: the list has a nextCursor");
}

#[test]
fn a_sync_reports_each_tool_and_leaves_the_file_alone() {
    let policy = "format: 1\ntools: {gh_get: {kind: spend}, gh_old: , other: }";
    let desk = desk().with("p.yaml", policy);
    let ran = desk
        .run("import t.json --prefix gh_ --into p.yaml")
        .exits(0);
    let ran = ran.says("added: gh_drop\nchanged: gh_get\nswitched off: gh_old\n");
    assert_eq!(ran.json()["tools"]["gh_get"]["kind"], "spend");
    assert_eq!(
        std::fs::read_to_string(desk.path("p.yaml")).unwrap(),
        policy
    );

    let again = (desk.with("p.json", &ran.out)).run("import t.json --prefix gh_ --into p.json");
    assert_eq!(
        again.says("0 added, 0 changed, 0 switched off").out,
        ran.out
    );
}
