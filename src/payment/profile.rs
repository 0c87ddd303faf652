//! The limits that a guard enforces.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::{Address, Limits, List, PAID_URLS, PROVIDERS};
use crate::document::{read, record::record};
use crate::problem::{Place, PolicyError, Problem};
use crate::value::{Format, Path, Price};

record! {
    /// Every field is required, so that a file which lost a line lifts no limit.
    pub struct Stored as "a payment profile" {
        /// The profile's format, which is 1.
        Required format: Format,
        /// The cap on one payment.
        Required per_call: Price,
        /// The cap on any 24 hours.
        Required per_day: Price,
        /// Who may be paid.
        Required providers: List<Address> = List::Off,
        /// Where payments may be made.
        Required paid_urls: List<Path> = List::Off,
    }
}

/// The caps and allow-lists of one payer. By default: 0.50 USD a call, 5 USD a day, and no lists.
///
/// ```
/// use grantline::payment::{Limits, Profile};
///
/// let profile = Profile::default().with(&Limits::from_args("0.10", "2", None, Some("/my/kit"))?)?;
/// assert_eq!(
///     profile.to_string(),
///     "per_call: 0.10 USD\nper_day: 2 USD\nproviders: any\npaid_urls: /my/kit",
/// );
/// assert_eq!(Profile::from_json(&serde_json::to_string(&profile)?)?, profile);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Profile(Stored);

impl Profile {
    /// Reads a stored profile, with or without a byte-order mark.
    ///
    /// # Errors
    /// If it is damaged, lacks a field, or breaks a rule of [`with`](Self::with).
    pub fn from_json(json: &str) -> Result<Self, PolicyError> {
        Self::checked(read::from_json(json)?)
    }

    /// This profile after a change.
    ///
    /// # Errors
    /// If the caps are in two assets, `providers` is empty or has over [`PROVIDERS`] items, or
    /// `paid_urls` has over [`PAID_URLS`].
    pub fn with(&self, limits: &Limits) -> Result<Self, PolicyError> {
        let providers = limits.providers.as_ref().unwrap_or(self.providers());
        let paid_urls = limits.paid_urls.as_ref().unwrap_or(self.paid_urls());
        Self::checked(Stored {
            format: Format,
            per_call: limits.per_call.clone(),
            per_day: limits.per_day.clone(),
            providers: providers.clone(),
            paid_urls: paid_urls.clone(),
        })
    }

    /// The most that one payment may be.
    pub fn per_call(&self) -> &Price {
        &self.0.per_call
    }

    /// The most that the payments of any 24 hours may add up to.
    pub fn per_day(&self) -> &Price {
        &self.0.per_day
    }

    /// Who may be paid.
    pub fn providers(&self) -> &List<Address> {
        &self.0.providers
    }

    /// Where payments may be made.
    pub fn paid_urls(&self) -> &List<Path> {
        &self.0.paid_urls
    }

    fn checked(stored: Stored) -> Result<Self, PolicyError> {
        let refuse = |field, message: String, help: &str| {
            Err(Problem::new(Place::default().key(field), message, Some(help.into())).into())
        };
        if !stored.per_call.same_asset(&stored.per_day) {
            let (call, day) = (stored.per_call.asset(), stored.per_day.asset());
            let message = format!("per_day is in {day}, but per_call is in {call}");
            let help = "give both caps in one asset; a bare amount is in USD";
            return refuse("per_day", message, help);
        }
        if !(stored.providers).is_off_or(|all| (1..=PROVIDERS).contains(&all.len())) {
            let message = format!("the list must have 1 to {PROVIDERS} addresses");
            let help = "write off to allow any payee, or set the caps to 0 to allow none";
            return refuse("providers", message, help);
        }
        if !stored.paid_urls.is_off_or(|all| all.len() <= PAID_URLS) {
            let message = format!("the list has over {PAID_URLS} paths");
            return refuse(
                "paid_urls",
                message,
                "shorten it, or write off to allow any",
            );
        }
        Ok(Self(stored))
    }
}

impl Default for Profile {
    fn default() -> Self {
        let cap = |text: &str| text.parse().expect("a literal price");
        Self(Stored {
            per_call: cap("0.50 USD"),
            per_day: cap("5 USD"),
            ..Stored::default()
        })
    }
}

/// One field a line, with no line break at the end.
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "per_call: {}", self.per_call())?;
        writeln!(f, "per_day: {}", self.per_day())?;
        writeln!(f, "providers: {}", self.providers())?;
        write!(f, "paid_urls: {}", self.paid_urls())
    }
}

impl<'de> Deserialize<'de> for Profile {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::checked(Stored::deserialize(from)?).map_err(de::Error::custom)
    }
}
