//! The payment guard.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::json::{Fields, list, require};
use super::url::{self, Path};
use super::value::{Price, price};

const DAY: i64 = 86_400;

#[derive(Clone)]
pub struct Guard {
    per_call: Price,
    per_day: Price,
    providers: Option<Vec<Address>>,
    paid_urls: Option<Vec<Path>>,
    ledger: BTreeMap<String, Payment>,
    last_reserved: i64,
}

#[derive(Clone)]
struct Payment {
    amount: Price,
    payee: Address,
    time: i64,
}

#[derive(Clone, PartialEq)]
struct Address {
    /// `None` for a bare `0x` address.
    chain: Option<String>,
    account: String,
}

impl Default for Guard {
    fn default() -> Guard {
        let usd = |cents| Price {
            amount: Decimal::new(cents, 2),
            asset: "USD".into(),
        };
        Guard {
            per_call: usd(50),
            per_day: usd(500),
            providers: None,
            paid_urls: None,
            ledger: BTreeMap::new(),
            last_reserved: 0,
        }
    }
}

impl Guard {
    pub fn set_limits(&mut self, limits: &Value) -> Option<()> {
        let fields = Fields::of(limits, "per_call per_day providers paid_urls")?;
        let per_call = fields.required("per_call", price)?;
        let per_day = fields.required("per_day", price)?;
        require(per_call.asset == per_day.asset)?;
        let providers = fields.or("providers", self.providers.clone(), |v| off_or(v, address))?;
        require(providers.iter().all(|all| (1..=100).contains(&all.len())))?;
        let paid_urls = fields.or("paid_urls", self.paid_urls.clone(), |v| {
            off_or(v, url::path)
        })?;
        (self.per_call, self.per_day) = (per_call, per_day);
        (self.providers, self.paid_urls) = (providers, paid_urls);
        Some(())
    }

    /// The answer to a payment that passes, or the code of its refusal.
    pub fn pay(
        &mut self,
        id: &str,
        amount: Price,
        payee: &str,
        url: &str,
        now: i64,
    ) -> Result<Value, &'static str> {
        if amount.is_free() {
            return Ok(json!({ "allow": true, "repeat": false }));
        }
        let time = now.max(self.last_reserved);
        let counts = |payment: &Payment| time < payment.time + DAY;
        let payee = address(payee);

        let first = self.ledger.get(id).filter(|payment| counts(payment));
        let is_same =
            |first: &Payment| first.amount == amount && Some(&first.payee) == payee.as_ref();
        require(first.is_none_or(is_same)).ok_or("PAYMENT_ID_REUSED")?;
        require(amount.asset == self.per_call.asset).ok_or("G7_ASSET")?;
        require(amount.amount <= self.per_call.amount).ok_or("G7_PER_CALL")?;

        let others = self.ledger.iter().filter(|(other, payment)| {
            *other != id && counts(payment) && payment.amount.asset == amount.asset
        });
        let spent = sum(others.map(|(_, payment)| &payment.amount).chain([&amount]));
        require(spent <= sum([&self.per_day])).ok_or("G7_PER_DAY")?;

        let payee = payee.ok_or("G8_PROVIDER_INVALID")?;
        let admits = |listed: &Address| {
            let on_evm = payee
                .chain
                .as_ref()
                .is_none_or(|chain| chain.starts_with("eip155:"));
            *listed == payee
                || (listed.chain.is_none() && on_evm && listed.account == payee.account)
        };
        require(self.providers.iter().all(|all| all.iter().any(admits)))
            .ok_or("G8_PROVIDER_NOT_ALLOWED")?;
        let path = url::path(url::split(url).0);
        require(
            self.paid_urls
                .iter()
                .all(|all| path.iter().any(|path| all.contains(path))),
        )
        .ok_or("G11_URL_NOT_PAID")?;

        let repeat = first.is_some();
        if !repeat {
            self.ledger.insert(
                id.into(),
                Payment {
                    amount,
                    payee,
                    time,
                },
            );
            self.last_reserved = time;
        }
        Ok(json!({ "allow": true, "repeat": repeat }))
    }

    pub fn last_reserved(&self) -> i64 {
        self.last_reserved
    }

    /// The id, amount and payee of each payment that was not released, however old.
    pub fn payments(&self) -> impl Iterator<Item = (&String, &Price, String)> {
        self.ledger
            .iter()
            .map(|(id, Payment { amount, payee, .. })| {
                let chain = payee
                    .chain
                    .as_ref()
                    .map_or(String::new(), |chain| format!("{chain}:"));
                (id, amount, chain + &payee.account)
            })
    }

    pub fn release(&mut self, id: &str) {
        self.ledger.remove(id);
    }
}

fn off_or<T>(value: &Value, read: fn(&str) -> Option<T>) -> Option<Option<Vec<T>>> {
    if value == "off" {
        return Some(None);
    }
    list(value, |item| read(item.as_str()?)).map(Some)
}

/// Whole units and parts in 10^28, because adding decimals rounds once a sum has 29 digits.
fn sum<'a>(prices: impl IntoIterator<Item = &'a Price>) -> (i128, i128) {
    const ONE: i128 = 10_i128.pow(28);
    let (mut whole, mut parts) = (0, 0);
    for Price { amount, .. } in prices {
        let unit = 10_i128.pow(amount.scale());
        whole += amount.mantissa() / unit;
        parts += amount.mantissa() % unit * (ONE / unit);
    }
    (whole + parts / ONE, parts % ONE)
}

fn address(text: &str) -> Option<Address> {
    let evm = |account: &str| {
        let hex = account.strip_prefix("0x")?;
        require(hex.len() == 40 && hex.chars().all(|c| c.is_ascii_hexdigit()))?;
        Some(account.to_ascii_lowercase())
    };
    let Some((chain, account)) = text.rsplit_once(':') else {
        return Some(Address {
            chain: None,
            account: evm(text)?,
        });
    };
    let fits = |part: &str, lengths: std::ops::RangeInclusive<usize>, marks: &str| {
        lengths.contains(&part.len())
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    let (namespace, reference) = chain.split_once(':')?;
    require(fits(namespace, 3..=8, "-") && namespace == namespace.to_ascii_lowercase())?;
    require(fits(reference, 1..=32, "-_") && fits(account, 1..=128, "-.%"))?;
    let account = if namespace == "eip155" {
        evm(account)?
    } else {
        account.into()
    };
    Some(Address {
        chain: Some(chain.into()),
        account,
    })
}
