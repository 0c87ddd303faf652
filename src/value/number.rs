//! Exact comparison of JSON numbers.

use std::cmp::Ordering;
use std::fmt::Write;

use compact_str::CompactString;

/// A 64-bit integer, or else an `f64`'s shortest decimal.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Exact {
    Whole(i128),
    /// Either has a fraction, or lies beyond every `Whole`. Never NaN.
    Other(f64),
}

impl Exact {
    /// `None` only if the host's serde_json keeps numbers that no `f64` can hold.
    #[inline]
    pub fn of(number: &serde_json::Number) -> Option<Self> {
        match number.as_i128() {
            Some(whole) => Some(Self::Whole(whole)),
            None => number.as_f64().map(Self::of_float),
        }
    }

    fn of_float(float: f64) -> Self {
        if float.fract() != 0.0 || float.abs() >= 1e20 {
            return Self::Other(float);
        }
        if float.abs() <= (1_u64 << f64::MANTISSA_DIGITS) as f64 {
            return Self::Whole(float as i128);
        }
        // Up here the shortest decimal is not the float's own value. It fits inline.
        let mut digits = CompactString::default();
        let whole = write!(digits, "{float}")
            .ok()
            .and_then(|()| digits.parse().ok());
        whole.map_or(Self::Other(float), Self::Whole)
    }

    // Inlined, this slow conversion is made ahead of the test that would skip it.
    #[inline(never)]
    fn rounded(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Other(float) => float,
        }
    }
}

impl Ord for Exact {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a.cmp(b),
            _ => self.rounded().total_cmp(&other.rounded()),
        }
    }
}

impl PartialOrd for Exact {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Exact {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Exact {}

#[cfg(test)]
mod tests {
    use super::Exact;

    fn number(text: &str) -> Exact {
        Exact::of(&text.parse().unwrap()).unwrap()
    }

    #[test]
    fn numbers_compare_by_their_decimal_value() {
        let rising = [
            "-1e300",
            "-9223372036854775808",
            "-0.5",
            "0",
            "1e-300",
            "9007199254740992.0",
            "9007199254740993",
            "9223372036854775808",
            "9223372036854775808.0",
            "18446744073709551615",
            "1e20",
        ];
        for [low, high] in rising.array_windows() {
            assert!(number(low) < number(high), "{low} < {high}");
        }
        assert_eq!(number("1.0"), number("1"));
        assert_eq!(number("-0.0"), number("0"));
        assert_eq!(
            number("9223372036854775808.0"),
            number("9223372036854776000")
        );
    }
}
