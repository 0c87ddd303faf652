//! Provider rules on their own, for hosts that get quotes per call.
//!
//! The engine tests offers with the same code.
//!
//! ```
//! use grantline::Tier;
//! use grantline::document::ProviderRules;
//! use grantline::rules::{MergedRules, Quote, Reason};
//!
//! let thrifty = ProviderRules { max_price: Some("0.10".parse()?), ..Default::default() };
//! let picky = ProviderRules { min_tier: Tier::Trusted, ..Default::default() };
//! let rules = MergedRules::new(&thrifty)?.merge(&MergedRules::new(&picky)?);
//!
//! let price = "0.25 USD".parse()?;
//! let quote = Quote { provider: "skycast", price: &price, tier: Tier::Trusted, quality: None };
//! assert!(rules.check(&quote).unwrap_err().eq([Reason::AboveMaxPrice]));
//! # Ok::<(), grantline::ValueError>(())
//! ```

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::document::ProviderRules;
use crate::value::text::join;
use crate::value::{Name, Price, Tier, ValueError};

/// Why an offer fails a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Reason {
    /// The provider is not in `only`.
    NotInAllowedProviders,
    /// The provider is in `exclude`.
    Excluded,
    /// The price is over `max_price`.
    AboveMaxPrice,
    /// The offer is paid, and in another asset than a non-zero `max_price`.
    PriceNotComparable,
    /// The provider's tier is under `min_tier`.
    BelowMinTier,
    /// The provider's quality is under `min_quality`, or unmeasured.
    BelowMinQuality,
}

impl Reason {
    const ALL: [Self; 6] = [
        Self::NotInAllowedProviders,
        Self::Excluded,
        Self::AboveMaxPrice,
        Self::PriceNotComparable,
        Self::BelowMinTier,
        Self::BelowMinQuality,
    ];
}

/// The stable code, such as `ABOVE_MAX_PRICE`.
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An iterator over the reasons for which an offer fails, each once.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Reasons([bool; Reason::ALL.len()]);

/// The test of each rule. [`Reasons`] keeps which of them failed, and `bool` only whether any did.
// They use `&` and `|`: offers vary too much for a branch on each to be predicted.
pub(crate) trait Faults: Sized {
    fn with(self, reason: Reason, holds: bool) -> Self;

    #[inline(always)]
    fn with_lists(self, allowed: bool, excluded: bool) -> Self {
        self.with(Reason::NotInAllowedProviders, !allowed)
            .with(Reason::Excluded, excluded)
    }

    /// Tests a price against a maximum, if that `applies`.
    #[inline(always)]
    fn with_price(self, price: &Price, max: &Price, applies: bool) -> Self {
        match price.same_asset(max) || max.is_free() {
            true => self.with(Reason::AboveMaxPrice, applies & price.exceeds(max)),
            false => self.with(Reason::PriceNotComparable, applies & !price.is_free()),
        }
    }

    /// Tests a price against a maximum of zero, if only free offers count.
    #[inline(always)]
    fn with_cost(self, price: &Price, free_only: bool) -> Self {
        self.with(Reason::AboveMaxPrice, free_only & !price.is_free())
    }

    #[inline(always)]
    fn with_standing(self, standing: Standing, least: Standing) -> Self {
        self.with(Reason::BelowMinTier, standing.tier < least.tier)
            .with(Reason::BelowMinQuality, standing.quality < least.quality)
    }
}

impl Faults for Reasons {
    fn with(mut self, reason: Reason, holds: bool) -> Self {
        self.0[reason as usize] |= holds;
        self
    }
}

impl Faults for bool {
    #[inline(always)]
    fn with(self, _: Reason, holds: bool) -> Self {
        self | holds
    }
}

impl Iterator for Reasons {
    type Item = Reason;

    fn next(&mut self) -> Option<Reason> {
        let position = self.0.iter_mut().position(std::mem::take)?;
        Some(Reason::ALL[position])
    }
}

/// As in `the offer fails with EXCLUDED, BELOW_MIN_TIER`.
impl fmt::Display for Reasons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the offer fails with {}", join(self.clone(), ", "))
    }
}

impl std::error::Error for Reasons {}

impl fmt::Debug for Reasons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// A provider's tier and quality, or the least of each that a rule accepts. Higher is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Standing {
    pub tier: Tier,
    /// Zero for none, else one more than the `f64`'s bits, which are in the order of its value.
    quality: u64,
}

impl Standing {
    pub fn new(tier: Tier, quality: Option<f64>) -> Result<Self, ValueError> {
        let quality = match quality {
            None => 0,
            Some(quality @ 0.0..=1.0) => quality.abs().to_bits() + 1,
            Some(other) => {
                let message = format!("a quality of {other} is out of range");
                return Err(ValueError::new(message, "write it from 0 to 1, as in 0.95"));
            }
        };
        Ok(Self { tier, quality })
    }

    pub fn quality(self) -> Option<f64> {
        self.quality.checked_sub(1).map(f64::from_bits)
    }
}

/// One provider's price for a call, with what is known of the provider.
#[derive(Clone, Copy, Debug)]
pub struct Quote<'a> {
    /// The provider's name.
    pub provider: &'a str,
    /// What the call would cost.
    pub price: &'a Price,
    /// The provider's tier.
    pub tier: Tier,
    /// The provider's quality. A value outside 0 to 1 counts as unmeasured.
    pub quality: Option<f64>,
}

/// Any number of [`ProviderRules`] as one. It admits an offer exactly when each of them does.
///
/// The default admits every offer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MergedRules {
    only: Option<BTreeSet<Name>>,
    exclude: BTreeSet<Name>,
    /// The lowest in each asset, in order; or zero alone, which is the lowest in all.
    max_prices: Vec<Price>,
    least: Standing,
}

impl MergedRules {
    /// One set of rules.
    ///
    /// # Errors
    /// If `min_quality` is outside 0 to 1.
    pub fn new(rules: &ProviderRules) -> Result<Self, ValueError> {
        Ok(Self {
            only: (rules.only.as_ref()).map(|only| only.iter().cloned().collect()),
            exclude: rules.exclude.iter().cloned().collect(),
            max_prices: rules.max_price.iter().cloned().collect(),
            least: Standing::new(rules.min_tier, rules.min_quality)?,
        })
    }

    /// The rules of both. Merging is commutative, associative and idempotent.
    #[must_use]
    pub fn merge(&self, other: &Self) -> Self {
        let mut max_prices = [&self.max_prices[..], &other.max_prices].concat();
        max_prices.sort_by(Price::rank);
        max_prices.dedup_by(|higher, lower| lower.is_free() || higher.same_asset(lower));
        Self {
            only: match (&self.only, &other.only) {
                (Some(ours), Some(theirs)) => Some(ours & theirs),
                (ours, theirs) => ours.as_ref().or(theirs.as_ref()).cloned(),
            },
            exclude: &self.exclude | &other.exclude,
            max_prices,
            least: Standing {
                tier: self.least.tier.max(other.least.tier),
                quality: self.least.quality.max(other.least.quality),
            },
        }
    }

    /// Tests one offer.
    ///
    /// # Errors
    /// Every reason for which it fails.
    pub fn check(&self, quote: &Quote<'_>) -> Result<(), Reasons> {
        let Quote {
            provider,
            price,
            tier,
            quality,
        } = *quote;
        let standing = Standing::new(tier, quality).unwrap_or(Standing { tier, quality: 0 });
        let allowed = self
            .only
            .as_ref()
            .is_none_or(|only| only.contains(provider));
        let reasons = (self.max_prices.iter())
            .fold(Reasons::default(), |reasons, max| {
                reasons.with_price(price, max, true)
            })
            .with_standing(standing, self.least)
            .with_lists(allowed, self.exclude.contains(provider));
        (reasons == Reasons::default()).ok_or(reasons)
    }

    /// The maximum prices that hold: the lowest in each asset, or zero alone.
    pub fn max_prices(&self) -> &[Price] {
        &self.max_prices
    }

    /// The highest of the minimum tiers.
    pub fn min_tier(&self) -> Tier {
        self.least.tier
    }

    /// The highest of the minimum qualities.
    pub fn min_quality(&self) -> Option<f64> {
        self.least.quality()
    }
}
