//! Exact prices.

use std::hash::{Hash, Hasher};
use std::{cmp::Ordering, fmt, str::FromStr, sync::Arc};

use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::text::Quoted;
use super::{Name, ValueError};

const USD: &str = "USD";
/// The most digits that a `Decimal` has, and the most after its point.
const DIGITS: u32 = 29;
const MAX_SCALE: u32 = 28;
const SCALE_BITS: u32 = 5;
const DIGIT_BITS: u32 = 97;
/// The powers of ten, since `u128::pow` is a loop.
const TENS: [u128; DIGITS as usize] = {
    let (mut tens, mut power) = ([1; DIGITS as usize], 1);
    while power < tens.len() {
        tens[power] = tens[power - 1] * 10;
        power += 1;
    }
    tens
};

/// An exact amount, zero or more, of one asset. It is never rounded or converted.
///
/// Prices are equal as values: `0.10 usd` is `$0.1`, and zero is the same in every asset.
///
/// ```
/// use grantline::Price;
///
/// let price: Price = "0.020 usdc".parse()?;
/// assert_eq!(price.to_string(), "0.020 USDC");
/// assert_eq!("$0.02".parse::<Price>()?, "2e-2".parse()?);
/// assert!("1,500".parse::<Price>().is_err());
/// # Ok::<(), grantline::ValueError>(())
/// ```
#[derive(Clone, Default)]
pub struct Price {
    /// From the top: the magnitude, the digits padded to [`DIGITS`], and the scale as written.
    /// So two amounts compare as integers, where `Decimal` would first rescale them. Two halves,
    /// because a `u128` would pad every offer to its alignment.
    key: [u64; 2],
    /// `None` is USD.
    asset: Option<Arc<Name>>,
}

impl Price {
    /// Nothing to pay.
    pub const FREE: Self = Self {
        key: [0; 2],
        asset: None,
    };

    /// An amount of an asset. A code of letters and digits is read in upper case.
    ///
    /// # Errors
    /// If the amount is negative, or the asset is blank, a number, or holds a space or a comma.
    #[inline]
    pub fn new(amount: Decimal, asset: &str) -> Result<Self, ValueError> {
        if amount.is_sign_negative() && !amount.is_zero() {
            let message = format!("the price {amount} is negative");
            return Err(ValueError::new(message, "a price is zero or more"));
        }
        let (digits, scale) = (amount.mantissa().unsigned_abs(), amount.scale());
        let value = digits.checked_ilog10().map_or(0, |log| {
            let magnitude = u128::from(log + 1 + MAX_SCALE - scale);
            (magnitude << DIGIT_BITS) | (digits * TENS[(DIGITS - 1 - log) as usize])
        });
        let key = value << SCALE_BITS | u128::from(scale);
        Ok(Self {
            key: [key as u64, (key >> 64) as u64],
            asset: match asset.eq_ignore_ascii_case(USD) {
                true => None,
                false => Some(read_asset(asset)?),
            },
        })
    }

    /// The amount, with as many decimal places as were written.
    pub fn amount(&self) -> Decimal {
        let scale = self.key[0] as u32 % (1 << SCALE_BITS);
        let magnitude = (self.value() >> DIGIT_BITS) as u32;
        let padding = 10_u128.pow(DIGITS + MAX_SCALE - (magnitude + scale).max(DIGITS));
        let digits = self.value() % (1 << DIGIT_BITS) / padding;
        Decimal::from_i128_with_scale(digits as i128, scale)
    }

    /// The asset's code or CAIP-19 id.
    pub fn asset(&self) -> &str {
        self.asset.as_ref().map_or(USD, |asset| asset)
    }

    /// Whether the amount is zero.
    #[inline]
    pub fn is_free(&self) -> bool {
        // Any other amount has a magnitude.
        self.key[1] == 0
    }

    #[inline(always)]
    fn key(&self) -> u128 {
        u128::from(self.key[1]) << 64 | u128::from(self.key[0])
    }

    #[inline]
    fn value(&self) -> u128 {
        self.key() >> SCALE_BITS
    }

    #[inline(always)]
    pub(crate) fn same_asset(&self, other: &Self) -> bool {
        #[cold]
        #[inline(never)]
        fn by_name(a: &Price, b: &Price) -> bool {
            a.asset == b.asset
        }
        let address = |price: &Self| price.asset.as_ref().map_or(std::ptr::null(), Arc::as_ptr);
        address(self) == address(other) || by_name(self, other)
    }

    /// Compares the amounts alone.
    #[inline]
    pub(crate) fn exceeds(&self, other: &Self) -> bool {
        self.key() > other.key() | ((1 << SCALE_BITS) - 1)
    }

    /// The order of failover: free before paid, and paid ones by asset and then amount.
    pub(crate) fn rank(&self, other: &Self) -> Ordering {
        match self.is_free() || other.is_free() || self.same_asset(other) {
            true => self.value().cmp(&other.value()),
            false => self.asset().cmp(other.asset()),
        }
    }
}

fn read_asset(asset: &str) -> Result<Arc<Name>, ValueError> {
    // "1 500" is a number with a gap in it, not one unit of the asset "500".
    let numeric = asset.chars().all(|c| c.is_ascii_digit() || c == '.');
    let odd = |c: char| c.is_whitespace() || c.is_control() || c == ',';
    if numeric || asset.len() > 256 || asset.contains(odd) {
        return Err(ValueError::new(
            format!("{} is not an asset", Quoted(asset)),
            "write the amount without spaces, then one code or CAIP-19 id, as in \"1500 USD\"",
        ));
    }
    let is_code = asset.chars().all(|c| c.is_ascii_alphanumeric());
    Ok(Arc::new(match is_code {
        true => asset.to_ascii_uppercase().into(),
        false => asset.into(),
    }))
}

/// The exact value of plain or scientific notation, if a `Decimal` can hold it.
fn exact(digits: &str, exponent: Option<i32>) -> Option<Decimal> {
    let shortened = || match digits.contains('.') {
        true => Decimal::from_str_exact(digits.trim_end_matches('0').trim_end_matches('.')).ok(),
        false => None,
    };
    let written = Decimal::from_str_exact(digits).ok().or_else(shortened)?;
    let Some(exponent) = exponent.filter(|_| !written.is_zero()) else {
        return Some(written);
    };
    let mut digits = written.mantissa();
    let mut scale = i64::from(written.scale()) - i64::from(exponent);
    while digits % 10 == 0 {
        (digits, scale) = (digits / 10, scale - 1);
    }
    let zeros = u32::try_from((-scale).max(0)).ok()?;
    let digits = digits.checked_mul(10_i128.checked_pow(zeros)?)?;
    Decimal::try_from_i128_with_scale(digits, u32::try_from(scale.max(0)).ok()?).ok()
}

impl FromStr for Price {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let refuse = |why, help| ValueError::new(format!("{} {why}", Quoted(text)), help);
        let malformed = || match text {
            _ if text.contains(',') => refuse(
                "has a comma, which could mark thousands or decimals",
                "use a point for decimals and nothing for thousands, as in \"1500.25 USD\"",
            ),
            _ if text.trim_start_matches(['$', ' ']).starts_with('-') => {
                refuse("is negative", "a price is zero or more")
            }
            _ => refuse(
                "is not a price",
                "write an amount, a space and an asset, as in \"0.02 USD\"",
            ),
        };
        let trimmed = text.trim();
        let (amount, asset) = match trimmed.split_once(char::is_whitespace) {
            Some((amount, asset)) => (amount, asset.trim_start()),
            None => (trimmed, USD),
        };
        let amount = match amount.strip_prefix('$') {
            Some(dollars) if asset.eq_ignore_ascii_case(USD) => dollars,
            _ => amount,
        };
        let (digits, exponent) = match amount.split_once(['e', 'E']) {
            Some((digits, power)) => (digits, Some(power.parse().map_err(|_| malformed())?)),
            None => (amount, None),
        };
        let points = digits.bytes().filter(|&b| b == b'.').count();
        let numerals = digits.bytes().filter(u8::is_ascii_digit).count();
        if numerals == 0 || points > 1 || numerals + points < digits.len() {
            return Err(malformed());
        }
        let inexact = || {
            let help = "a price is never rounded; use at most 28 digits, and 28 decimal places";
            refuse("cannot be held exactly", help)
        };
        Self::new(exact(digits, exponent).ok_or_else(inexact)?, asset)
    }
}

impl PartialEq for Price {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.value() == other.value() && (self.is_free() || self.same_asset(other))
    }
}

impl Eq for Price {}

impl Hash for Price {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value().hash(state);
        self.asset.as_ref().filter(|_| !self.is_free()).hash(state);
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.amount(), self.asset())
    }
}

impl fmt::Debug for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Price({self})")
    }
}

impl Serialize for Price {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Price {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrNumber)
    }
}

struct TextOrNumber;

impl de::Visitor<'_> for TextOrNumber {
    type Value = Price;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a price, such as \"0.02 USD\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Price, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, amount: u64) -> Result<Price, E> {
        Price::new(amount.into(), USD).map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, amount: i64) -> Result<Price, E> {
        Price::new(amount.into(), USD).map_err(E::custom)
    }

    fn visit_f64<E: de::Error>(self, amount: f64) -> Result<Price, E> {
        // Adding zero turns -0 into 0.
        self.visit_str(&(amount + 0.0).to_string())
    }
}
