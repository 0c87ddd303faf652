//! Patterns in which `*` is any run of characters.

use super::Name;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pattern {
    text: Name,
    /// Where the first and the last `*` stand.
    stars: Option<(usize, usize)>,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            stars: text.find('*').zip(text.rfind('*')),
        }
    }

    /// What every match starts with.
    pub fn head(&self) -> &str {
        self.stars
            .map_or(&self.text, |(first, _)| &self.text[..first])
    }

    /// Takes each piece at its first place, which is always safe, so nothing backtracks.
    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        let Some((first, last)) = self.stars else {
            return self.text == text;
        };
        let (pattern, text) = (self.text.as_bytes(), text.as_bytes());
        let (head, tail) = (&pattern[..first], &pattern[last + 1..]);
        let Some(rest) = text.strip_prefix(head) else {
            return false;
        };
        // The usual pattern, `get_*`.
        if first + 1 == pattern.len() {
            return true;
        }
        let Some(middle) = rest.strip_suffix(tail) else {
            return false;
        };
        let mut pieces = pattern[first..last].split(|&byte| byte == b'*').skip(1);
        (pieces.try_fold(middle, after)).is_some()
    }
}

/// What follows a piece's first place. `str::find` takes longer to set up than this does to search.
fn after<'a>(text: &'a [u8], piece: &[u8]) -> Option<&'a [u8]> {
    Some(&text[memchr::memmem::find(text, piece)? + piece.len()..])
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn a_star_is_any_run_and_nothing_else_is_special() {
        for (pattern, text, matches) in [
            ("*", "", true),
            ("a*a", "a", false),
            ("a*a", "aa", true),
            ("*ab*ab*", "abab", true),
            ("*ab*ba*", "aba", false),
            ("a**b", "ab", true),
            ("a?", "ab", false),
            ("é*ü", "éxü", true),
            ("get", "get_a", false),
        ] {
            assert_eq!(
                Pattern::new(pattern).matches(text),
                matches,
                "{pattern} {text}"
            );
        }
    }

    #[test]
    fn many_stars_do_not_backtrack() {
        let pattern = Pattern::new(&("*a".repeat(100) + "*b*"));
        assert!(!pattern.matches(&"a".repeat(100_000)));
    }
}
