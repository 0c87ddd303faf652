//! What the guard answers.

use super::ledger::Entry;
use super::{Address, ID_BYTES};
use crate::value::text::Quoted;
use crate::value::{Name, Price, Time};

/// How a payment passed, which tells the host whether to sign.
#[derive(Debug, PartialEq)]
#[must_use = "only a first pass may be signed"]
pub enum Pass {
    /// The amount is now reserved. Sign once.
    First(Reservation),
    /// This payment passed before. Resend its first signature, and never sign again.
    Repeat,
    /// There is nothing to pay, and nothing to sign.
    Free,
}

/// Leave to sign one payment. Only the guard makes one and it cannot be cloned, so a signer that
/// takes it by value signs once. Dropping it releases nothing.
#[derive(Debug, PartialEq)]
pub struct Reservation(pub(super) Entry);

impl Reservation {
    /// The payment's id.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// What to sign for.
    pub fn amount(&self) -> &Price {
        &self.0.amount
    }

    /// Whom to pay.
    pub fn payee(&self) -> &Address {
        &self.0.payee
    }

    /// The time from which it counts, for 24 hours.
    pub fn at(&self) -> Time {
        self.0.at
    }
}

/// Why a payment must not be made, with a stable [`code`](Self::code). It changes nothing.
///
/// The variants stand in the order of the checks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The id is longer than [`ID_BYTES`].
    #[error("The payment's id is longer than {ID_BYTES} bytes. Use a shorter one.")]
    IdTooLong,

    /// A counted payment has this id, and another amount or payee.
    #[error("This id belongs to a payment with another amount or payee. Use a new id.")]
    IdReused,

    /// The payment is not in the limits' asset.
    #[error("The payment is in {asset}, but the limits are in {expected}. Nothing is converted.")]
    #[non_exhaustive]
    Asset {
        /// The payment's asset.
        asset: Name,
        /// The limits' asset.
        expected: Name,
    },

    /// The amount is over `per_call`.
    #[error("The payment of {amount} is over the limit of {limit} a call.")]
    #[non_exhaustive]
    PerCall {
        /// The payment's amount.
        amount: Price,
        /// The profile's `per_call`.
        limit: Price,
    },

    /// With the others of the last 24 hours, the amount is over `per_day`.
    #[error("The payment of {amount} would go over the limit of {limit} in 24 hours.")]
    #[non_exhaustive]
    PerDay {
        /// The payment's amount.
        amount: Price,
        /// The profile's `per_day`.
        limit: Price,
    },

    /// The payee is not an [`Address`].
    #[error(
        "The payee {} is not an address. The guard takes 0x and 40 hex digits or a CAIP-10 \
         account, and never a provider id.",
        Quoted(payee)
    )]
    #[non_exhaustive]
    ProviderInvalid {
        /// The payee as it was given, cut to 200 characters.
        payee: Name,
    },

    /// The payee is not one of `providers`.
    #[error("The payee {payee} is not on the list of those that may be paid.")]
    #[non_exhaustive]
    ProviderNotAllowed {
        /// The payee.
        payee: Address,
    },

    /// The URL's path is not one of `paid_urls`.
    #[error("The path {} is not on the list of paid URLs.", Quoted(path))]
    #[non_exhaustive]
    UrlNotPaid {
        /// The URL without its query, cut to 200 characters.
        path: Name,
    },
}

impl Refusal {
    /// The code, such as `G7_PER_DAY`. Unlike the message, it never changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::IdTooLong => "PAYMENT_ID_INVALID",
            Self::IdReused => "PAYMENT_ID_REUSED",
            Self::Asset { .. } => "G7_ASSET",
            Self::PerCall { .. } => "G7_PER_CALL",
            Self::PerDay { .. } => "G7_PER_DAY",
            Self::ProviderInvalid { .. } => "G8_PROVIDER_INVALID",
            Self::ProviderNotAllowed { .. } => "G8_PROVIDER_NOT_ALLOWED",
            Self::UrlNotPaid { .. } => "G11_URL_NOT_PAID",
        }
    }
}
