use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use grantline_replay::STEP_BYTES;
use serde_json::Value;

use crate::Desk;

const CALL: &str = r#"{"agent": "a", "call": "t"}"#;

fn desk() -> Desk {
    Desk::new().with("p.yaml", "format: 1\ntools: {t: }\nagents: {a: }")
}

/// Whether each step was allowed, or `None` for an error.
fn answers(input: String) -> Vec<Option<bool>> {
    let ran = desk().feed("replay p.yaml", input).exits(0);
    let allowed = |line| serde_json::from_str::<Value>(line).unwrap()["allow"].as_bool();
    ran.out.lines().map(allowed).collect()
}

#[test]
fn each_line_gets_one_answer_however_it_ends() {
    let input = format!("\u{feff}{CALL}\r\n\r\n\nnonsense\n{CALL}");
    assert_eq!(answers(input), [Some(true), None, Some(true)]);
    assert_eq!(
        answers(format!("{CALL}\n").repeat(9000)),
        [Some(true); 9000]
    );
}

#[test]
fn a_line_past_the_limit_is_refused_and_the_run_goes_on() {
    let padded = |bytes: usize| " ".repeat(bytes - CALL.len()) + CALL + "\n";
    let input = padded(STEP_BYTES) + &padded(STEP_BYTES + 1) + &padded(STEP_BYTES + 99_999) + CALL;
    assert_eq!(answers(input), [Some(true), None, None, Some(true)]);
}

#[test]
fn an_answer_comes_before_more_input_and_a_closed_pipe_ends_the_run() {
    let desk = desk();
    let mut command = desk.command("replay p.yaml");
    let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
    let mut steps = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    let (start, end) = CALL.split_at(9);
    for piece in [format!("{CALL}\n{start}"), format!("{end}\n")] {
        steps.write_all(piece.as_bytes()).unwrap();
        assert!(answers.next().unwrap().unwrap().contains(r#""allow":true"#));
    }
    drop(answers);
    while writeln!(steps, "{CALL}").is_ok() {}
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_invalid_policy_answers_nothing() {
    let ran = Desk::new().with("p.json", "{}").feed("replay p.json", CALL);
    assert_eq!(ran.exits(1).out, "");
}

#[test]
fn a_bad_step_is_told_its_cause_and_no_wrong_line() {
    for (step, cause) in [
        (r#"{"who_can": "t", "now": "today"}"#, "Unix seconds"),
        (r#"{"search": "t", "limit": -1}"#, "0 or more at column 27"),
        (&format!("{CALL}\r{CALL}"), "before any LF"),
    ] {
        let ran = desk().feed("replay p.yaml", format!("\n{step}"));
        ran.exits(0).says(cause).omits("line 1");
    }
    let utf16 = desk().feed("replay p.yaml", b"\xff\xfe{\0}\0");
    utf16.says("in UTF-8");
}
