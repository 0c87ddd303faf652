//! Runs the binary as a user does.

mod check;
mod code_hosting;
mod formats;
mod import;
#[cfg(unix)]
mod limits;
#[cfg(unix)]
mod manual;
mod replay;
mod review;
#[cfg(unix)]
mod terminal;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A folder to run in.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, words: &str) -> Command {
        let mut command = grantline(words);
        command.current_dir(self.0.path());
        command
    }

    fn run(&self, words: &str) -> Ran {
        self.command(words).output().unwrap().into()
    }

    fn feed(&self, words: &str, input: impl AsRef<[u8]>) -> Ran {
        fs::write(self.path("stdin"), input).unwrap();
        let input = fs::File::open(self.path("stdin")).unwrap();
        self.command(words).stdin(input).output().unwrap().into()
    }
}

fn grantline(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_grantline"));
    command.args(words.split_whitespace()).stdin(Stdio::null());
    for colour in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
        command.env_remove(colour);
    }
    command.env("TERM", "xterm");
    command
}

/// Checks a policy with this name and content.
fn check(name: &str, content: impl AsRef<[u8]>) -> Ran {
    Desk::new()
        .with(name, content)
        .run(&format!("check {name}"))
}

#[derive(Debug)]
struct Ran {
    code: Option<i32>,
    out: String,
    err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        let said = format!("{}{}", self.out, self.err);
        assert!(said.contains(words), "no {words:?} in:\n{said}");
        self
    }

    #[track_caller]
    fn omits(self, words: &str) -> Self {
        let said = format!("{}{}", self.out, self.err);
        assert!(!said.contains(words), "{words:?} in:\n{said}");
        self
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
