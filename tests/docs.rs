//! The manual's links lead somewhere, and its Rust is compiled.
//!
//! Its policies and commands are run by the tests of `crates/cli`.
#![allow(clippy::disallowed_methods, reason = "only the library is pure")]

use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(path: impl AsRef<Path>) -> String {
    let text = fs::read_to_string(Path::new(ROOT).join(path));
    text.unwrap().replace("\r\n", "\n")
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(Path::new(ROOT).join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().path())
}

fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "md")
}

fn file_name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

/// A page without its code blocks.
fn prose(page: &Path) -> String {
    read(page).split("\n```").step_by(2).collect()
}

/// What GitHub makes of each heading.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let dropped = |c: char| !c.is_alphanumeric() && !"-_ ".contains(c);
        words.replace(dropped, "").replace(' ', "-")
    };
    let prose = prose(page);
    let headings = prose.lines().filter(|line| line.starts_with('#'));
    headings.map(anchor).collect()
}

#[test]
fn relative_links_resolve() {
    let (mut links, mut broken) = (0, Vec::new());
    for page in files_in(".").chain(files_in("docs")).filter(|p| is_page(p)) {
        let prose = prose(&page);
        let targets = (prose.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            links += 1;
            if !file.exists() || !anchor.is_empty() && !anchors(&file).contains(&anchor.into()) {
                broken.push(format!("{}: {target}", file_name(&page)));
            }
        }
    }
    assert!(links > 50 && broken.is_empty(), "of {links}: {broken:#?}");
}

#[test]
fn each_page_is_in_the_readme_and_its_rust_is_a_doctest() {
    let readme = read("README.md");
    let crates = read("src/lib.rs") + &read("crates/rmcp/src/lib.rs");
    for page in files_in("docs").filter(|page| is_page(page)) {
        let name = format!("docs/{}", file_name(&page));
        assert!(readme.contains(&format!("]({name})")), "list {name}");
        let included = crates.contains(&format!("../{name}\")]"));
        let has_rust = read(&page).contains("```rust");
        assert!(included || !has_rust, "include {name} in a lib.rs");
    }
}

/// The root crate cannot depend on rmcp, so `grantline-rmcp` compiles these lines.
#[test]
fn the_readme_shows_the_rmcp_lines_that_are_compiled() {
    let readme = read("README.md");
    let (_, rest) = readme.split_once("```rust,ignore\n").unwrap();
    let (shown, rest) = rest.split_once("```").unwrap();
    assert!(read("docs/rmcp.md").contains(&format!("```rust\n{shown}")));
    assert!(!rest.contains("```rust,ignore"));
}

#[test]
fn each_denial_code_is_documented() {
    let (source, page) = (read("src/decide/denial.rs"), read("docs/denials.md"));
    let is_code = |text: &&str| text.bytes().all(|c| c.is_ascii_uppercase() || c == b'_');
    let texts = source.split("=> \"").filter_map(|s| s.split('"').next());
    let codes = Vec::from_iter(texts.filter(is_code));
    assert!(codes.len() >= 15, "{codes:?}");
    for code in codes {
        assert!(page.contains(&format!("`{code}`")), "{code}");
    }
}
