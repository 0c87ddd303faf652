//! The likely causes of syntax errors, which parsers name only by their symptoms.

use super::Format;

/// As comes with text that is copied from a web page.
pub fn is_special_space(c: char) -> bool {
    c.is_whitespace() && !c.is_ascii()
}

pub const SPECIAL_SPACE: &str = "this line has a no-break or other special space; type a plain one";

pub const WHOLE_NUMBER: &str = "write 0 or more in digits, without quotes";
pub const NUMBER: &str = "write it in digits, without quotes";

/// serde names the Rust type that it wanted. The same message for a user, and its help.
pub fn in_plain_words(message: &str) -> Option<(String, &'static str)> {
    let (found, wanted) = message.rsplit_once(", expected ")?;
    let (wanted, help) = match wanted {
        "u64" => ("a whole number", WHOLE_NUMBER),
        "f64" => ("a number", NUMBER),
        "a boolean" => ("true or false", "write one of them, without quotes"),
        _ => return None,
    };
    let (_, found) = found.split_once(": ")?;
    Some((format!("expected {wanted}, found {found}"), help))
}

/// Help for an error at this byte of the text.
pub fn at(text: &str, at: usize, format: Format) -> Option<&'static str> {
    let (before, rest) = text.split_at(at);
    let on_line = |c: &char| *c != '\n';
    let line = (before.chars().rev().take_while(on_line)).chain(rest.chars().take_while(on_line));
    let json = format == Format::Json;
    Some(match rest.chars().next() {
        _ if text.trim_start().starts_with("```") => "remove the Markdown fence around the text",
        _ if json && (text.starts_with("event:") || text.starts_with("data:")) => {
            "this is an event stream; keep only the JSON after \"data:\""
        }
        Some('/' | '#') if json => "JSON has no comments; remove it, or write YAML or TOML",
        Some('\'' | '‘' | '’' | '“' | '”' | '„') if json => {
            "JSON takes only straight double quotes"
        }
        Some('*') if format == Format::Yaml => "put a pattern that starts with * in quotes",
        _ if format == Format::Yaml && before.ends_with('\t') => {
            "indent YAML with spaces, not tabs"
        }
        _ if json && (rest.starts_with("NaN") || rest.starts_with("Infinity")) => {
            "JSON has no NaN or Infinity; write a number, or leave the field out"
        }
        _ if text.contains('\r') && !text.contains('\n') && format == Format::Toml => {
            "save the file with LF or CRLF line ends"
        }
        _ if line.take(200).any(is_special_space) => SPECIAL_SPACE,
        // The line then runs on into the next, where the parser stops.
        _ if format == Format::Yaml && before.contains(":\u{a0}") => {
            "a colon above has a no-break or other special space after it; type a plain one"
        }
        _ => return None,
    })
}
