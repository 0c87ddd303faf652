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
    let (length, used) = (typed.chars().count(), letters(typed));
    let slips = (length / 3).clamp(1, 3);
    let mut found: Vec<_> = (candidates.into_iter())
        // Two cheap bounds spare nearly all of a large catalog the comparison.
        .filter(|name| name.chars().count().abs_diff(length) <= slips)
        .filter(|name| (letters(name) ^ used).count_ones() as usize <= 2 * slips)
        .filter_map(|name| Some((distance(typed, name, slips)?, name)))
        .collect();
    found.sort_unstable();
    found.into_iter().map(|(_, name)| name).collect()
}

fn letters(text: &str) -> u128 {
    let bit = |c: char| 1 << (c.to_ascii_lowercase() as u32 % 128);
    text.chars().fold(0, |set, c| set | bit(c))
}

/// The characters to add, drop, change or swap, ignoring ASCII case, if there are at most `most`.
///
/// Trying each slip in turn is linear in the length, where the usual table is quadratic.
fn distance(a: &str, b: &str, most: usize) -> Option<usize> {
    let pairs = a.bytes().zip(b.bytes());
    let alike = pairs.take_while(|(a, b)| a.eq_ignore_ascii_case(b));
    let stem = a.floor_char_boundary(alike.count());
    let (a, b) = (&a[stem..], &b[stem..]);
    if a.is_empty() && b.is_empty() {
        return Some(0);
    }
    let most = most.checked_sub(1)?;
    let ((a0, a_rest), (b0, b_rest)) = (split_first(a), split_first(b));
    let ((a1, a_after), (b1, b_after)) = (split_first(a_rest), split_first(b_rest));
    let swapped = ((a0, a1) == (b1, b0)).then_some((a_after, b_after));
    let ways = [(a_rest, b_rest), (a_rest, b), (a, b_rest)].into_iter();
    let rests = ways
        .chain(swapped)
        .filter_map(|(a, b)| distance(a, b, most));
    Some(1 + rests.min()?)
}

fn split_first(text: &str) -> (Option<char>, &str) {
    let mut chars = text.chars();
    (chars.next().map(|c| c.to_ascii_lowercase()), chars.as_str())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_near_exactly_when_the_full_table_says_so() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut word = || {
            let letters = (0..rng.usize(..12)).map(|_| rng.choice(['a', 'A', 'b', 'B', 'é', 'è']));
            String::from_iter(letters.flatten())
        };
        for _ in 0..5000 {
            let (a, b) = (word(), word());
            let full = strsim::osa_distance(&a.to_ascii_lowercase(), &b.to_ascii_lowercase());
            assert_eq!(distance(&a, &b, 3), (full <= 3).then_some(full), "{a} {b}");
            let slips = (a.chars().count() / 3).clamp(1, 3);
            assert_eq!(near(&a, [&*b]).len() == 1, full <= slips, "{a} {b}");
        }
    }
}
