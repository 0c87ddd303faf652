//! Who is paid.

use std::{fmt, ops::RangeInclusive, str::FromStr, sync::Arc};

use crate::value::text::Quoted;
use crate::value::{ValueError, serde_as_text};

const EVM: &str = "eip155:";

/// A payee: `0x` and 40 hex digits, or a CAIP-10 account, which has at most 170 bytes.
///
/// The hex digits of an EVM address are read in lower case. Any other account is exact.
///
/// ```
/// use grantline::payment::Address;
///
/// let payee: Address = "eip155:8453:0xABABABABABABABABABABABABABABABABABABABAB".parse()?;
/// assert!(payee.as_str().ends_with("abab"));
/// assert!("skycast".parse::<Address>().is_err(), "a provider id is not an address");
/// # Ok::<(), grantline::ValueError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address(Arc<str>);

impl Address {
    /// The canonical spelling.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Stands in a record's field until that is read.
    pub(super) fn unread() -> Self {
        Self(Arc::default())
    }

    pub(super) fn read(text: &str) -> Option<Self> {
        let (chain, account) = text.split_at(text.rfind(':').map_or(0, |colon| colon + 1));
        if !chain.is_empty() && !is_chain(chain) {
            return None;
        }
        if !chain.is_empty() && !chain.starts_with(EVM) {
            return spelled(account, 1..=128, b"-.%").then(|| Self(text.into()));
        }
        let hex = account.strip_prefix("0x")?;
        if hex.len() != 40 || !hex.bytes().all(|b| b.is_ascii_hexdigit()) {
            return None;
        }
        let mut spelling: Arc<str> = text.into();
        Arc::get_mut(&mut spelling)?[chain.len()..].make_ascii_lowercase();
        Some(Self(spelling))
    }

    /// Whether a list names this payee. An entry without a chain stands for every EVM chain.
    pub(super) fn is_among(&self, listed: &[Self]) -> bool {
        let on_chain = self.0.strip_prefix(EVM).and_then(|id| id.split_once(':'));
        let bare = on_chain.map(|(_, account)| account);
        (listed.iter()).any(|entry| entry == self || Some(entry.as_str()) == bare)
    }
}

/// Whether this is a CAIP-2 `namespace:reference`, and a colon.
fn is_chain(text: &str) -> bool {
    let parts = text.strip_suffix(':').and_then(|id| id.split_once(':'));
    parts.is_some_and(|(namespace, reference)| {
        spelled(namespace, 3..=8, b"-")
            && !namespace.bytes().any(|b| b.is_ascii_uppercase())
            && spelled(reference, 1..=32, b"-_")
    })
}

fn spelled(text: &str, lengths: RangeInclusive<usize>, marks: &[u8]) -> bool {
    let allowed = |b: u8| b.is_ascii_alphanumeric() || marks.contains(&b);
    lengths.contains(&text.len()) && text.bytes().all(allowed)
}

impl FromStr for Address {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        Self::read(text).ok_or_else(|| {
            let help = match text {
                "off" | "any" => "to allow any payee, give off alone in place of the list",
                _ if text.starts_with("0x") || text.starts_with("0X") => {
                    "write 0x and exactly 40 hex digits"
                }
                _ if text.contains(':') => {
                    "write a CAIP-10 account as NAMESPACE:CHAIN:ACCOUNT, such as eip155:8453: \
                     and then 0x and 40 hex digits"
                }
                _ => {
                    "the guard compares payee addresses and never provider ids, which a server \
                     can give to any payee; write 0x and 40 hex digits, or a CAIP-10 account"
                }
            };
            ValueError::new(format!("{} is not an address", Quoted(text)), help)
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

serde_as_text!(Address, "a payee's address");

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Address {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Address".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string"})
    }
}
