//! Putting users' text into messages: quoted, cut short, and with a guess at what was meant.

use std::fmt::{self, Write};

/// More of a name or value than this helps no reader, and would let a caller flood a log.
const SHOWN: usize = 160;

/// Text in quotes, with control characters escaped.
pub(crate) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = clip(self.0, SHOWN);
        let more = if shown.len() < self.0.len() {
            "…"
        } else {
            ""
        };
        write!(f, "{shown:?}{more}")
    }
}

/// Text as it is, but for control characters, which are escaped.
pub(crate) struct Plain<'a>(pub &'a str);

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c.is_control() {
            true => write!(f, "{}", c.escape_debug()),
            false => f.write_char(c),
        })
    }
}

/// The first `chars` characters.
pub(crate) fn clip(text: &str, chars: usize) -> &str {
    let end = text.char_indices().nth(chars);
    end.map_or(text, |(at, _)| &text[..at])
}

pub(crate) fn join(items: impl IntoIterator<Item = impl fmt::Display>, glue: &str) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(glue)
}

/// The candidates that `typed` may be a slip for, the likeliest first.
pub(crate) fn near<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    if clip(typed, SHOWN).len() < typed.len() {
        return Vec::new();
    }
    let (lower, length) = (typed.to_ascii_lowercase(), typed.chars().count());
    let (slips, used) = ((length / 3).clamp(1, 3), letters(typed));
    let mut found: Vec<_> = (candidates.into_iter())
        // Two cheap bounds spare nearly all of a large catalog the quadratic comparison.
        .filter(|name| name.chars().count().abs_diff(length) <= slips)
        .filter(|name| (letters(name) & !used).count_ones() as usize <= slips)
        .filter(|name| (used & !letters(name)).count_ones() as usize <= slips)
        .map(|name| (distance(&lower, &name.to_ascii_lowercase()), name))
        .filter(|&(distance, _)| distance <= slips)
        .collect();
    found.sort_unstable();
    found.into_iter().map(|(_, name)| name).collect()
}

fn letters(text: &str) -> u128 {
    let bit = |c: char| 1 << (c.to_ascii_lowercase() as u32 % 128);
    text.chars().fold(0, |set, c| set | bit(c))
}

/// Generated names share long stems, which cost time to compare and change no distance.
fn distance(a: &str, b: &str) -> usize {
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b);
    let stem: usize = shared.map(|(c, _)| c.len_utf8()).sum();
    strsim::osa_distance(&a[stem..], &b[stem..])
}

pub(crate) fn did_you_mean<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let best = *near(typed, candidates).first()?;
    Some(format!("did you mean {}?", Quoted(best)))
}

/// Help for a word that had to be one of a few.
pub(crate) fn choices(typed: &str, known: &[&str]) -> String {
    let all = format!("expected one of {}", known.join(", "));
    match did_you_mean(typed, known.iter().copied()) {
        Some(guess) => format!("{guess} ({all})"),
        None => all,
    }
}
