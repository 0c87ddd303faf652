//! Runs what the README and docs/ show, page by page.
//!
//! - A block whose first line is a comment with a file's name is saved under that name.
//! - A block that has a `format` is loaded: a policy must have no warning.
//! - A `console` block is run, and must print what it shows. `$ ` starts a command, and `> ` a
//!   line that is typed into it.
//! - In an `sh` block, each `grantline` command is run, and must succeed.

use std::fs;
use std::path::Path;
use std::process::Command;

use grantline::payment::{Ledger, Profile};

use crate::{Desk, ROOT, Ran};

/// Before every expiry in the manual.
const NOW: &str = "2027-01-15T08:00:00Z";

fn desk_with_examples() -> Desk {
    let desk = Desk::new();
    let examples = Path::new(ROOT).join("examples");
    std::os::unix::fs::symlink(&examples, desk.path("examples")).unwrap();
    for file in ["main.yaml", "proposed.yaml"] {
        fs::copy(examples.join("review").join(file), desk.path(file)).unwrap();
    }
    // What the `sh` blocks take the reader to have.
    let policy = fs::read(desk.path("main.yaml")).unwrap();
    desk.with("policy.yaml", &policy)
        .with("base.yaml", &policy)
        .with("tools.json", r#"{"tools": [{"name": "list_issues"}]}"#)
        .with("toolsets.json", r#"{"issues": ["list_issues"]}"#)
}

fn shell(desk: &Desk, command: &str, typed: &str) -> Ran {
    let binary = Path::new(env!("CARGO_BIN_EXE_grantline"));
    fs::write(desk.path("typed"), typed).unwrap();
    let script = format!("PATH=\"$0:$PATH\"; {{ {command}; }} <typed 2>&1");
    (Command::new("sh").args(["-c", &script]))
        .arg(binary.parent().unwrap())
        .current_dir(desk.path(""))
        .env_remove("CLICOLOR_FORCE")
        .output()
        .unwrap()
        .into()
}

/// Returns the number of commands.
fn succeed(desk: &Desk, block: &str) -> usize {
    let commands = block.lines().filter(|line| line.starts_with("grantline "));
    let run_one = |command: &&str| {
        let ran = shell(desk, command, "");
        match command.contains("limits set") {
            // It checks its options before it looks for a terminal.
            true => ran.exits(2).says("needs an interactive terminal"),
            false => ran.exits(0),
        };
    };
    commands.inspect(run_one).count()
}

/// Says whether the block was a document.
fn load(desk: &Desk, language: &str, block: &str) -> bool {
    let comment = block
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("# "));
    let name = comment.filter(|name| name.ends_with(&format!(".{language}")));
    let file = name.map_or_else(|| format!("unnamed.{language}"), Into::into);
    fs::write(desk.path(&file), block).unwrap();
    if block.contains("\"per_call\"") {
        Profile::from_json(block).unwrap();
    } else if block.contains("\"last_reserved\"") {
        Ledger::from_json(block).unwrap();
    } else if ["format:", "format\":", "format ="]
        .iter()
        .any(|key| block.contains(key))
    {
        // A page may show a faulty policy, if it also shows what `check` says of it.
        if !file.starts_with("faulty") {
            desk.run(&format!("check {file} --deny-warnings --now {NOW}"))
                .exits(0);
        }
    } else {
        return false;
    }
    true
}

/// Returns the number of commands. Those that do not use `grantline` are not this test's.
fn run(desk: &Desk, page: &Path, block: &str) -> usize {
    let block = format!("\n{}", block.trim_end());
    let sessions = block.split("\n$ ").filter(|s| s.starts_with("grantline "));
    let run_one = |session: &&str| {
        let mut lines = session.lines();
        let command = lines.next().unwrap();
        let (typed, shown): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("> "));
        let typed = String::from_iter(typed.iter().flat_map(|line| [&line[2..], "\n"]));
        let ran = shell(desk, command, &typed);
        let (printed, shown) = (ran.out.trim_end(), shown.join("\n"));
        assert!(
            printed == shown.trim_end(),
            "{}: `{command}` printed:\n{printed}\n\nand not:\n{shown}",
            page.display()
        );
    };
    sessions.inspect(run_one).count()
}

#[test]
fn the_manual_shows_valid_documents_and_real_output() {
    let docs = fs::read_dir(format!("{ROOT}/docs")).unwrap();
    let pages = (docs.map(|entry| entry.unwrap().path()))
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([Path::new(ROOT).join("README.md")]);
    let (mut documents, mut commands) = (0, 0);
    for page in pages {
        let desk = desk_with_examples();
        let text = fs::read_to_string(&page).unwrap().replace("\r\n", "\n");
        for fenced in text.split("\n```").skip(1).step_by(2) {
            match fenced.split_once('\n').unwrap() {
                ("console", block) => commands += run(&desk, &page, block),
                // The page on performance has commands for files that its benchmarks make.
                ("sh", block) if !page.ends_with("performance.md") => {
                    commands += succeed(&desk, block)
                }
                (language @ ("json" | "yaml" | "toml"), block) => {
                    documents += usize::from(load(&desk, language, block));
                }
                _ => {}
            }
        }
    }
    assert!(
        documents >= 7 && commands >= 22,
        "{documents} and {commands}"
    );
}
