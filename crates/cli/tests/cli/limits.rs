use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::Desk;
use crate::terminal::Terminal;

const PROFILE: &str = r#"{"format": 1, "per_call": "1 USD", "per_day": "9 USD",
  "providers": "off", "paid_urls": ["/my/kit"]}"#;
const SET: &str = "limits set --profile p.json --per-call 0.25 --per-day 9";
const SHOW: &str = "limits --profile p.json";

fn asked(desk: &Desk) -> Terminal {
    Terminal::start(desk, SET).wait_for("[y/N] ")
}

fn stored(desk: &Desk) -> String {
    fs::read_to_string(desk.path("p.json")).unwrap()
}

#[test]
fn a_missing_profile_shows_the_defaults_and_says_so() {
    let ran = Desk::new().run(SHOW).exits(0).says("does not exist");
    let defaults = "per_call: 0.50 USD\nper_day: 5 USD\nproviders: any\npaid_urls: any\n";
    assert_eq!(ran.out, defaults);
}

#[test]
fn a_damaged_profile_is_an_error_and_never_the_defaults() {
    for damaged in ["", "{}", &PROFILE[..40]] {
        let desk = Desk::new().with("p.json", damaged);
        desk.run(SHOW).exits(1).omits("providers: any");
        Terminal::start(&desk, SET).finish("").exits(1);
        assert_eq!(stored(&desk), damaged);
    }
    let desk = Desk::new();
    symlink("gone.json", desk.path("p.json")).unwrap();
    desk.run(SHOW).exits(2);
}

#[test]
fn without_a_terminal_nothing_changes() {
    let desk = Desk::new().with("p.json", PROFILE);
    desk.feed(SET, "y\n").exits(2).says("interactive terminal");
    assert_eq!(stored(&desk), PROFILE);
}

#[test]
fn a_wrong_value_is_refused_with_the_reason() {
    let desk = Desk::new();
    let ran = desk.run(&format!("{SET} --providers skycast"));
    ran.exits(2).says("skycast").says("address");
    let ran = desk.run("limits set --profile p.json --per-call 1");
    ran.exits(2).says("--per-day");
    desk.run("limits").exits(2).says("--profile");
}

#[test]
fn only_a_yes_changes_the_profile() {
    let desk = Desk::new().with("p.json", PROFILE);
    for answer in ["\n", "n\n", "yesterday\n", "\u{4}"] {
        asked(&desk).finish(answer).exits(1);
        assert_eq!(stored(&desk), PROFILE);
    }
    let ran = asked(&desk).finish("Y\n").exits(0);
    ran.says("- per_call: 1 USD").says("+ per_call: 0.25 USD");
    let shown = desk.run(SHOW).says("per_call: 0.25 USD");
    shown.says("paid_urls: /my/kit");
}

#[test]
fn a_yes_creates_a_profile_that_is_missing() {
    let desk = Desk::new();
    asked(&desk).finish("yes\n").exits(0);
    desk.run(SHOW).says("per_day: 9 USD").omits("not exist");
}

#[test]
fn a_change_keeps_the_link_and_the_permissions_and_never_writes_in_place() {
    let desk = Desk::new().with("real.json", PROFILE);
    let real = desk.path("real.json");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, desk.path("p.json")).unwrap();
    let reader = fs::File::open(&real).unwrap();

    asked(&desk).finish("y\n").exits(0);
    assert!(desk.path("p.json").is_symlink() && stored(&desk).contains("0.25"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(std::io::read_to_string(reader).unwrap(), PROFILE);
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 2);
}

#[test]
fn a_profile_that_changed_during_the_question_is_kept() {
    let desk = Desk::new().with("p.json", PROFILE);
    let question = asked(&desk);
    let narrowed = PROFILE.replace("/my/kit", "/my/other");
    let desk = desk.with("p.json", &narrowed);
    question.finish("y\n").exits(1).says("changed meanwhile");
    assert_eq!(stored(&desk), narrowed);
}
