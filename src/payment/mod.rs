//! The payment guard: a check on the paying side, before it signs.
//!
//! A [`Guard`] holds each [`Payment`] to a [`Profile`], and counts those that pass in a [`Ledger`].
//! It needs no policy, and changes neither the server's policy nor a wallet's own caps.
//!
//! ```
//! use grantline::Time;
//! use grantline::payment::{Guard, Pass, Payment};
//!
//! let (guard, now) = (Guard::default(), Time::from_unix(1_800_000_000)?);
//! let payment = Payment {
//!     id: "call-1",
//!     amount: "0.02 USD".parse()?,
//!     payee: "0x1212121212121212121212121212121212121212",
//!     url: "/my/kit",
//! };
//! std::assert_matches!(guard.check(&payment, now)?, Pass::First(_), "sign it");
//! std::assert_matches!(guard.check(&payment, now)?, Pass::Repeat, "resend that signature");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod guard;
mod ledger;
mod limits;
mod profile;
mod sum;
mod verdict;
mod window;

pub use address::Address;
pub use guard::{Guard, Payment};
pub use ledger::Ledger;
pub use limits::{Limits, List};
pub use profile::Profile;
pub use verdict::{Pass, Refusal, Reservation};

/// The most bytes in a payment's id.
pub const ID_BYTES: usize = 1024;

/// The most addresses in a profile's `providers`.
pub const PROVIDERS: usize = 100;

/// The most paths in a profile's `paid_urls`.
pub const PAID_URLS: usize = 10_000;
