//! Exact comparison of JSON numbers.

use std::fmt::Write;

use compact_str::CompactString;

/// A 64-bit integer, or else an `f64`'s shortest decimal, in a form that compares as two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Exact {
    /// Rounded down. It stops at the ends of its range.
    floor: i128,
    /// Zero for a number that is its floor. It orders the others, which are floats.
    float: u64,
}

impl Exact {
    /// `None` only if the host's serde_json keeps numbers that no `f64` can hold.
    #[inline]
    pub fn of(number: &serde_json::Number) -> Option<Self> {
        match number.as_i128() {
            Some(whole) => Some(Self::whole(whole)),
            None => number.as_f64().and_then(Self::of_float),
        }
    }

    #[inline]
    fn whole(floor: i128) -> Self {
        Self { floor, float: 0 }
    }

    fn of_float(float: f64) -> Option<Self> {
        if float.fract() != 0.0 || float.abs() >= i128::MAX as f64 {
            let bits = float.to_bits();
            return Some(Self {
                floor: float.floor() as i128,
                // The bits of a float rise with its distance from zero.
                float: if float < 0.0 { !bits } else { bits },
            });
        }
        if !((1_u64 << f64::MANTISSA_DIGITS) as f64..1e20).contains(&float.abs()) {
            return Some(Self::whole(float as i128));
        }
        // Here the shortest decimal is not the float's own value, and may equal an integer that
        // was written. It fits inline.
        let mut digits = CompactString::default();
        write!(digits, "{float}").ok()?;
        digits.parse().ok().map(Self::whole)
    }
}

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
            "-1e299",
            "-1e21",
            "-9223372036854775808",
            "-1.5",
            "-1",
            "-0.5",
            "-0.25",
            "0",
            "1e-300",
            "0.5",
            "1",
            "9007199254740992.0",
            "9007199254740993",
            "9223372036854775808",
            "9223372036854775808.0",
            "18446744073709551615",
            "1e20",
            "1e38",
            "1e39",
            "1e300",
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
