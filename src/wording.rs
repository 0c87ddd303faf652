//! Parsers name a fault by its symptom, and in Rust's terms. These name its cause, for a person.

/// The start of what serde says that it wanted, the same in plain words, and the fix.
const WANTED: [(&str, (&str, &str)); 4] = [
    (
        "u64",
        (
            "a whole number",
            "write 0 or more in digits, without quotes",
        ),
    ),
    ("f64", ("a number", "write it in digits, without quotes")),
    (
        "a boolean",
        ("true or false", "write one of them, without quotes"),
    ),
    (
        "a sequence",
        ("a list", "put it in [brackets], even if it is one item"),
    ),
];

/// The message and the fix, if serde's message is about a value of the wrong type.
pub(crate) fn of_mismatch(said: &str) -> Option<(String, Option<&'static str>)> {
    let said = (said.strip_prefix("invalid type: ")).or(said.strip_prefix("invalid value: "))?;
    let (found, wanted) = said.rsplit_once(", expected ")?;
    let bare = found.strip_suffix('`').and_then(|f| f.rsplit('`').next());
    let found = match (bare, found) {
        (Some(value), _) => value,
        (_, "sequence") => "a list",
        (_, "map") => "an object",
        (_, "unit value") => "null",
        (_, other) => other.trim_prefix("string "),
    };
    let takes_text = wanted.starts_with("a name") || wanted.contains("a string");
    let (wanted, help) = match WANTED.iter().find(|row| wanted.starts_with(row.0)) {
        Some(&(_, (wanted, help))) => (wanted, Some(help)),
        None if bare.is_some() && takes_text => (wanted, Some("put it in quotes")),
        None => (wanted, None),
    };
    Some((format!("found {found}, but expected {wanted}"), help))
}

/// The fix for a syntax error at serde_json's line and column.
pub(crate) fn of_json(json: &str, (line, column): (usize, usize)) -> Option<&'static str> {
    let start = json.trim_start();
    let line = json.split('\n').nth(line - 1).unwrap_or_default();
    let rest = line.get(column - 1..).unwrap_or_default();
    Some(match rest.chars().next() {
        _ if start.is_empty() => "the text is empty",
        _ if start.starts_with("```") => "remove the Markdown fence around the text",
        _ if start.starts_with("event:") || start.starts_with("data:") => {
            "this is an event stream; keep only the JSON after \"data:\""
        }
        _ if !start.starts_with(['{', '[', '/']) => {
            "JSON starts with { or [; a policy in YAML or TOML needs that extension on the command \
             line, and `grantline export` for the library"
        }
        Some('/' | '#') => "JSON has no comments; remove it, or write YAML or TOML",
        Some('\'' | '‘' | '’' | '“' | '”' | '„') => {
            "JSON takes only straight double quotes"
        }
        Some(c) if c.is_whitespace() && !c.is_ascii() => {
            "this is a no-break or other special space; type a plain one"
        }
        _ if rest.starts_with("NaN") || rest.starts_with("Infinity") => {
            "JSON has no NaN or Infinity; write a number, or leave the field out"
        }
        _ => return None,
    })
}
