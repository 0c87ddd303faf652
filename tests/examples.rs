//! The examples run, and print what the manual says of them.

use std::cell::RefCell;

thread_local!(static PRINTED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

/// Takes the place of the standard macro in the modules below.
macro_rules! println {
    ($($words:tt)*) => {
        crate::PRINTED.with_borrow_mut(|lines| lines.push(format!($($words)*)))
    };
}

#[path = "../examples/list_size.rs"]
#[expect(dead_code, reason = "its `main` waits for standard input")]
mod list_size;
#[path = "../examples/quickstart.rs"]
mod quickstart;

#[test]
fn the_quickstart_prints_permits_and_denials() {
    quickstart::main().unwrap();
    let printed = PRINTED.take();
    let words_after = |start: &str| {
        let rests = printed.iter().filter_map(|l| l.trim().strip_prefix(start));
        Vec::from_iter(rests.filter_map(|rest| rest.split_whitespace().next()))
    };
    assert_eq!(
        words_after("permit"),
        ["list_issues", "get_weather", "create_issue", "list_issues"]
    );
    assert_eq!(words_after("try"), ["cheapwx", "skycast"]);
    assert_eq!(
        words_after("for the log:"),
        [
            "TOOL_NOT_ALLOWED",
            "ARGUMENT_NOT_ALLOWED",
            "TOOL_NOT_ALLOWED",
            "NO_PROVIDER_MATCHES_RULES:",
            "UNKNOWN_CALLER",
        ]
    );
}

#[test]
fn the_search_list_has_the_size_that_the_manual_gives_for_any_catalog() {
    list_size::report(r#"[{"name": "find"}, {"name": "wipe"}]"#).unwrap();
    let [full, search] = PRINTED.take().try_into().unwrap();
    assert!(full.starts_with("full: 2 tools in "), "{full}");
    let bytes = search.strip_prefix("search: 5 tools in ").unwrap();
    let manual = include_str!("../docs/discovery.md").replace(',', "");
    assert_eq!(
        manual.matches(&format!("| {bytes} |")).count(),
        2,
        "{bytes}"
    );
}
