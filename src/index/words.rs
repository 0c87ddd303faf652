//! Turns text into search terms, in time linear in its length.

use rust_stemmers::{Algorithm, Stemmer};

use super::stop_words::{is_filler, is_grammar};

/// Longer words are cut, because the stemmer is quadratic on some.
const MAX_WORD_CHARS: usize = 48;
const PREFIX_CHARS: usize = 4;

/// How a term was made from a word. The same text in two forms is two terms.
///
/// Each form scores on its own, so the closer two words are, the more forms they share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Form {
    /// An English stem, a number, or a pair of CJK characters. Only this form makes a tool match;
    /// the others add to the score of tools that do, so "falcon" never finds "falcate".
    Stem,
    /// The word as written, which tells "get_user" from "get_users".
    Exact,
    /// The start of the stem, which joins "repo" to "repository" and "analyze" to "analysis".
    Prefix,
}

/// Emits the terms of a tool's or a toolset's text, with repeats.
pub(super) fn tool_terms(text: &str, mut emit: impl FnMut(Form, &str)) {
    terms(text, is_grammar, &mut emit);
}

/// Parts of a text that together have the same terms as the whole.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric());
    pieces.filter(|piece| !piece.is_empty())
}

/// Emits the terms of a query, with repeats.
pub(super) fn query_terms(text: &str, mut emit: impl FnMut(Form, &str)) {
    let mut found = false;
    let skip = |word: &str| is_grammar(word) || is_filler(word);
    terms(text, skip, &mut |form, term| {
        found = true;
        emit(form, term);
    });
    // With nothing else in the query, a word such as "help" is what is asked for.
    if !found {
        tool_terms(text, emit);
    }
}

fn terms(text: &str, skip: impl Fn(&str) -> bool, emit: &mut impl FnMut(Form, &str)) {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut lower = String::with_capacity(MAX_WORD_CHARS);
    for run in text.split(|c: char| !c.is_alphanumeric() || is_cjk(c)) {
        camel_words(run, |word| {
            lower.clear();
            let cut = first_chars(word, MAX_WORD_CHARS);
            lower.extend(cut.chars().flat_map(char::to_lowercase));
            if lower.chars().all(char::is_numeric) {
                // A number is mostly an argument's value, so it counts once, not three times.
                emit(Form::Stem, &lower);
            } else if !skip(&lower) {
                let stem = stemmer.stem(&lower);
                emit(Form::Stem, &stem);
                emit(Form::Exact, &lower);
                emit(Form::Prefix, first_chars(&stem, PREFIX_CHARS));
            }
        });
    }
    if !text.is_ascii() {
        for run in text.split(|c| !is_cjk(c)) {
            pairs(run, |pair| emit(Form::Stem, pair));
        }
    }
}

/// Emits the camel-case parts of `run`, and the whole too, so that "github" finds "GitHub".
fn camel_words(run: &str, mut emit: impl FnMut(&str)) {
    let mut start = 0;
    let mut after_upper = false;
    for (at, c) in run.char_indices() {
        let upper = c.is_uppercase();
        if at > 0 && upper && (!after_upper || ends_acronym(&run[at + c.len_utf8()..])) {
            emit(&run[start..at]);
            start = at;
        }
        after_upper = upper;
    }
    if start > 0 {
        emit(&run[start..]);
    }
    if !run.is_empty() {
        emit(run);
    }
}

/// Whether `rest` makes the capital before it start a word, as in "HTTPServer" but not "URLs".
fn ends_acronym(rest: &str) -> bool {
    let rest = rest.trim_prefix('s');
    rest.starts_with(char::is_lowercase)
}

/// Emits each two neighbouring characters, or a lone one: CJK text does not mark where words end.
fn pairs(run: &str, mut emit: impl FnMut(&str)) {
    for (at, c) in run.char_indices() {
        if at == 0 || at + c.len_utf8() < run.len() {
            emit(first_chars(&run[at..], 2));
        }
    }
}

fn first_chars(text: &str, count: usize) -> &str {
    let end = text.char_indices().nth(count);
    end.map_or(text, |(at, _)| &text[..at])
}

fn is_cjk(c: char) -> bool {
    matches!(c,
        '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' // kana, without the middle dot
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // Han
        | '\u{ac00}'..='\u{d7af}' // Hangul
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(wanted: Form, query: &str) -> Vec<String> {
        let mut found = Vec::new();
        query_terms(query, |form, term| {
            if form == wanted {
                found.push(term.to_owned());
            }
        });
        found
    }

    #[test]
    fn camel_case_gives_its_parts_and_its_whole() {
        assert_eq!(of(Form::Exact, "my_GitHub"), ["git", "hub", "github"]);
        assert_eq!(of(Form::Exact, "XMLFile"), ["xml", "file", "xmlfile"]);
        assert_eq!(of(Form::Exact, "URLs ec2"), ["urls", "ec2"]);
    }

    #[test]
    fn closer_words_share_more_forms() {
        assert_ne!(of(Form::Exact, "forecasts"), of(Form::Exact, "forecast"));
        assert_eq!(of(Form::Stem, "forecasts"), of(Form::Stem, "forecast"));
        assert_ne!(of(Form::Stem, "repo"), of(Form::Stem, "repository"));
        assert_eq!(of(Form::Prefix, "repo"), of(Form::Prefix, "repository"));
    }

    #[test]
    fn grammar_never_counts_and_filler_counts_only_alone() {
        assert!(of(Form::Stem, "what's that?").is_empty());
        assert_eq!(of(Form::Stem, "help, is the site down"), ["site", "down"]);
        assert_eq!(of(Form::Stem, "help me"), ["help"]);
    }

    #[test]
    fn the_pieces_of_a_text_have_its_terms() {
        let text = "Get the GitHub_user's e-mail (v2.1)—查天气, 雨 l’été… 42";
        let (mut whole, mut parts) = (Vec::new(), Vec::new());
        tool_terms(text, |form, term| whole.push((form, term.to_owned())));
        for piece in pieces(text) {
            tool_terms(piece, |form, term| parts.push((form, term.to_owned())));
        }
        whole.sort();
        parts.sort();
        assert_eq!(parts, whole);
    }

    #[test]
    fn cjk_text_gives_overlapping_pairs() {
        assert_eq!(of(Form::Stem, "查天气api雨"), ["api", "查天", "天气", "雨"]);
    }

    #[test]
    fn terms_of_any_text_are_short_and_never_empty() {
        for unit in [
            "y", "aB", "ABs", "İ", "ßẞ", "e\u{301}", "天", "𠀀a", "٣", "🦀'",
        ] {
            tool_terms(&unit.repeat(20_000), |_, term| {
                assert!((1..=4 * MAX_WORD_CHARS).contains(&term.len()), "{unit}");
            });
        }
    }
}
