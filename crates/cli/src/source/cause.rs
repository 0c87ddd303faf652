//! The likely causes of syntax errors, which parsers name only by their symptoms. The library names
//! those of JSON.

use super::Format;

/// As comes with text that is copied from a web page.
pub fn is_special_space(c: char) -> bool {
    c.is_whitespace() && !c.is_ascii()
}

pub const SPECIAL_SPACE: &str = "this line has a no-break or other special space; type a plain one";

/// Help for an error at this byte of the text.
pub fn at(text: &str, at: usize, format: Format) -> Option<&'static str> {
    let (before, rest) = text.split_at(at);
    let on_line = |c: &char| *c != '\n';
    let line = (before.chars().rev().take_while(on_line)).chain(rest.chars().take_while(on_line));
    Some(match rest.chars().next() {
        _ if text.trim_start().starts_with("```") => "remove the Markdown fence around the text",
        Some('*') if format == Format::Yaml => "put a pattern that starts with * in quotes",
        _ if format == Format::Yaml && before.ends_with('\t') => {
            "indent YAML with spaces, not tabs"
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
