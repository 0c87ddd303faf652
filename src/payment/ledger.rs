//! The payments that still count, as they are stored.

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::{Address, ID_BYTES};
use crate::document::{read, record::record};
use crate::problem::{Place, PolicyError, Problem};
use crate::value::{Format, Name, Price, Time};

const DAY: Duration = Duration::from_secs(86_400);

fn epoch() -> Time {
    Time::from_unix(0).expect("1970 is in range")
}

record! {
    /// A payment that passed.
    pub struct Entry as "a payment" {
        /// The id that the host gave it.
        Required id: Name,
        /// What was reserved.
        Required amount: Price,
        /// Who is paid.
        Required payee: Address = Address::unread(),
        /// When it first passed.
        Required at: Time = epoch(),
    }
}

/// Whether a payment that was reserved `at` that time still counts.
pub(super) fn counts(at: Time, now: Time) -> bool {
    now.duration_since(at) < DAY
}

record! {
    /// Every field is required, so that a file which lost a part gives no room back.
    pub struct Stored as "a payment ledger" {
        /// The ledger's format, which is 1.
        Required format: Format,
        /// The time of the latest payment, even if that was released.
        Required last_reserved: Time = epoch(),
        /// Oldest first.
        Required payments: Vec<Entry>,
    }
}

/// What a [`Guard`](super::Guard) has reserved, as a value to store. The default is empty.
///
/// ```
/// use grantline::payment::{Guard, Ledger};
///
/// let guard = Guard::default();
/// let saved = serde_json::to_string(&guard.ledger())?;
/// let restarted = Guard::new(guard.profile(), Ledger::from_json(&saved)?);
/// assert_eq!(restarted.ledger(), guard.ledger());
/// assert!(Ledger::from_json("{}").is_err(), "a damaged ledger is not an empty one");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Ledger(pub(super) Stored);

impl Ledger {
    /// Reads a stored ledger, with or without a byte-order mark.
    ///
    /// # Errors
    /// If it is damaged, lacks a field, or holds a payment that no guard would have written.
    pub fn from_json(json: &str) -> Result<Self, PolicyError> {
        Self::checked(read::from_json(json)?)
    }

    fn checked(stored: Stored) -> Result<Self, PolicyError> {
        let mut ids = HashSet::with_capacity(stored.payments.len());
        let mut previous = epoch();
        for (index, payment) in stored.payments.iter().enumerate() {
            let (field, fault) = match payment {
                Entry { id, .. } if id.len() > ID_BYTES => ("id", "the id is too long"),
                Entry { id, .. } if !ids.insert(id) => ("id", "an earlier payment has this id"),
                Entry { amount, .. } if amount.is_free() => ("amount", "the amount is zero"),
                Entry { at, .. } if *at < previous => ("at", "the time is out of order"),
                Entry { at, .. } if *at > stored.last_reserved => {
                    ("at", "the time is later than last_reserved")
                }
                Entry { at, .. } => {
                    previous = *at;
                    continue;
                }
            };
            let place = Place::default().key("payments").index(index).key(field);
            let help = "no guard wrote this ledger; mend it, or restore a copy";
            return Err(Problem::new(place, fault, Some(help.into())).into());
        }
        Ok(Self(stored))
    }
}

impl<'de> Deserialize<'de> for Ledger {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::checked(Stored::deserialize(from)?).map_err(de::Error::custom)
    }
}
