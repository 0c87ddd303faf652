//! Prices, versions and times, from any text.

use std::cmp::Ordering;
use std::fmt::{Debug, Display};
use std::str::FromStr;

use grantline::document::ProviderRules;
use grantline::rules::{MergedRules, Quote};
use grantline::{Path, Price, Tier, Time, ValueError, Version};

use super::{assert_tame, text};
use crate::model::generate::Dice;

/// A value prints as text that reads as the same value, and a refusal is safe to print.
fn read<T>(text: &str) -> Option<T>
where
    T: FromStr<Err = ValueError> + Display + Debug + PartialEq,
{
    let parsed = text.parse::<T>();
    let value = parsed.inspect_err(|e| assert_tame(&e.to_string())).ok()?;
    let again: T = value.to_string().parse().expect(text);
    assert_eq!((again.to_string(), &again), (value.to_string(), &value));
    Some(value)
}

/// A decimal as its magnitude and its digits, which sort as its value. `None` is zero.
fn digits(amount: &str) -> Option<(i64, String)> {
    let (plain, power) = amount.split_once(['e', 'E']).unwrap_or((amount, "0"));
    let (whole, fraction) = plain.split_once('.').unwrap_or((plain, ""));
    let all = [whole, fraction].concat();
    let significant = all.trim_start_matches('0');
    let magnitude =
        significant.len() as i64 - fraction.len() as i64 + power.parse::<i64>().unwrap();
    (!significant.is_empty()).then(|| (magnitude, significant.trim_end_matches('0').into()))
}

fn amount(dice: &mut Dice) -> String {
    let runs = [
        "0",
        "1",
        "5",
        "9",
        "00000000",
        "99999999",
        "7922816251426433759354395033",
    ];
    let run = |dice: &mut Dice, least| dice.several(least, 4, |d| d.pick(&runs)).concat();
    let mut amount = run(dice, 1);
    if dice.chance(70) {
        amount = format!("{amount}.{}", run(dice, 0));
    }
    if dice.chance(30) {
        amount += &format!("{}{}", dice.pick(&["e", "E+", "e-"]), dice.below(40));
    }
    amount
}

pub fn a_price_is_exact_or_refused(dice: &mut Dice) {
    let pieces = [
        "0", "1", "25", ".", ",", "e", "-", "+", "_", " ", "$", "usd", "EUR", "a:1/b",
    ];
    let written = text(dice, &pieces, 8);
    if read::<Price>(&written).is_some() {
        assert!(!written.contains(',') && !written.trim().starts_with('-'));
    }

    let [a, b] = [(); 2].map(|()| {
        let amount = amount(dice);
        let price = read::<Price>(&amount);
        match &price {
            Some(price) => assert_eq!(digits(&price.amount().to_string()), digits(&amount)),
            None => assert!(amount.len() > 28 || amount.contains(['e', 'E']), "{amount}"),
        }
        price.zip(Some(digits(&amount)))
    });
    let Some(((price, offered), (max, allowed))) = a.zip(b) else {
        return;
    };
    assert_eq!(price == max, offered == allowed);
    assert_eq!(price.is_free(), offered.is_none());
    let rules = ProviderRules {
        max_price: Some(max),
        ..Default::default()
    };
    let quote = Quote {
        provider: "p",
        price: &price,
        tier: Tier::New,
        quality: None,
    };
    let passes = MergedRules::new(&rules).unwrap().check(&quote).is_ok();
    assert_eq!(passes, offered <= allowed, "{price} under {rules:?}");
}

pub fn versions_are_exact_and_sort_as_semver(dice: &mut Dice) {
    let pieces = [
        "0",
        "1",
        "1.",
        "2.",
        "10.",
        "1.0.0",
        ".",
        "-rc",
        "-",
        "+b",
        "v",
        "^",
        "18446744073709551615",
    ];
    let [a, b] = [(); 2].map(|()| {
        let written = text(dice, &pieces, 4);
        let full =
            ["", ".0", ".0.0"].map(|zeros| semver::Version::parse(&format!("{written}{zeros}")));
        let is_short = !written.contains('-');
        let mut full = full
            .into_iter()
            .take(if is_short { 3 } else { 1 })
            .flatten();
        let want = full.find(|version| version.build.is_empty());
        let got = read::<Version>(&written);
        assert_eq!(
            got.as_ref().map(Version::to_string),
            want.as_ref().map(|v| v.to_string())
        );
        if let Some(version) = &got {
            let path = Path::own("kit", version.clone().into()).unwrap();
            assert_eq!(read(&format!("/my/kit@{written}")), Some(path));
        }
        got.zip(want)
    });
    if let Some(((a, semver_a), (b, semver_b))) = a.zip(b) {
        assert_eq!(a.cmp(&b), semver_a.cmp(&semver_b));
        assert_eq!(a == b, a.cmp(&b) == Ordering::Equal);
    }
}

pub fn a_time_prints_as_the_instant_that_was_read(dice: &mut Dice) {
    let parts: [&[&str]; 5] = [
        &[
            "0000-01-01",
            "1969-12-31",
            "2027-01-15",
            "2028-02-29",
            "9999-12-31",
        ],
        &["T", "t", " "],
        &["00:00:00", "08:00:00", "23:59:59", "23:59:60"],
        &["", ".5", ".999999", ".0000001"],
        &["Z", "+01:00", "-23:59", "+23:59", ""],
    ];
    let part = |choices| match dice.chance(4) {
        true => text(dice, choices, 2),
        false => dice.pick(choices).into(),
    };
    let written = parts.map(part).concat();
    if let Some(time) = read::<Time>(&written) {
        let want = chrono::DateTime::parse_from_rfc3339(&written).unwrap();
        assert_eq!(time.unix_seconds(), want.timestamp());
    }
}
