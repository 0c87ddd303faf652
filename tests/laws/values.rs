//! Prices, versions, times, paths and merged rules.

use std::time::{Duration, UNIX_EPOCH};

use grantline::rules::{MergedRules, Quote};
use grantline::{Path, Price, Selector, Tier, Time, Version};
use serde_json::{from_str, json};

use crate::checks::time;
use crate::model::{self, START};

#[test]
fn a_price_is_read_as_people_write_it() {
    for (json, printed) in [
        (r#""0.02 USD""#, "0.02 USD"),
        (r#"" 0.020  usdc ""#, "0.020 USDC"),
        (r#""1 ""#, "1 USD"),
        (r#""$0.02""#, "0.02 USD"),
        (r#""1 eip155:1/slip44:60""#, "1 eip155:1/slip44:60"),
        ("2e-2", "0.02 USD"),
        ("0.1", "0.1 USD"),
        ("-0.0", "0 USD"),
        ("18446744073709551615", "18446744073709551615 USD"),
    ] {
        let price = from_str::<Price>(json).unwrap();
        assert_eq!(price.to_string(), printed);
        let models = model::value::price(&from_str(json).unwrap()).expect(json);
        assert_eq!(
            (models.amount, &*models.asset),
            (price.amount(), price.asset())
        );
    }
}

#[test]
fn a_price_that_could_be_misread_is_refused_with_the_reason() {
    for (text, reason) in [
        ("1,500", "comma"),
        ("-1", "negative"),
        ("$-1", "negative"),
        ("1 500", "not an asset"),
        ("1 US D", "not an asset"),
        ("$1 EUR", "not a price"),
        ("1_000", "not a price"),
        ("NaN", "not a price"),
        ("", "not a price"),
        ("1e-29", "never rounded"),
        ("79228162514264337593543950336", "never rounded"),
    ] {
        let error = text.parse::<Price>().expect_err(text).to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn prices_are_equal_as_values_and_zero_is_free_in_every_asset() {
    let price = |text: &str| text.parse::<Price>().unwrap();
    assert_eq!(price("0.10 usd"), price("$0.1"));
    assert_eq!(price("0.00 EUR"), Price::FREE);
    assert_ne!(price("1 EUR"), price("1 USD"));
    assert_ne!(price("1 a:B"), price("1 a:b"));
}

#[test]
fn a_version_is_one_exact_version() {
    for json in ["2", r#""2""#, r#""2.0""#, r#""2.0.0""#] {
        assert_eq!(from_str::<Version>(json).unwrap(), Version::new(2, 0, 0));
    }
    for refused in [
        json!(1.10),
        json!(-1),
        json!("^1"),
        json!("v1"),
        json!("1.0.0+b"),
        json!("01"),
    ] {
        assert!(
            from_str::<Version>(&refused.to_string()).is_err(),
            "{refused}"
        );
    }
    let rising = ["1.2", "1.10", "2.0.0-rc.2", "2.0.0-rc.10", "2"];
    assert!(rising.map(|v| v.parse::<Version>().unwrap()).is_sorted());
    assert_eq!("LATEST".parse::<Selector>().unwrap(), Selector::Latest);
}

#[test]
fn a_time_needs_an_offset_and_a_year_in_range() {
    assert_eq!(
        "2027-01-15T09:00:00+01:00".parse::<Time>().unwrap(),
        time(START)
    );
    for text in [
        "2027-01-15T08:00:00",
        "2027-01-15",
        "1800000000",
        "2027-02-30T08:00:00Z",
    ] {
        assert!(text.parse::<Time>().is_err(), "{text}");
    }
    assert!(Time::from_unix(-1).is_err() && Time::from_unix(START * 1000).is_err());
    assert!(Time::try_from(UNIX_EPOCH - Duration::from_secs(1)).is_err());
    let late = Time::try_from(UNIX_EPOCH + Duration::from_millis(1500)).unwrap();
    assert_eq!(late.duration_since(time(1)), Duration::from_millis(500));
}

#[test]
fn a_time_finer_than_a_microsecond_is_not_read_as_earlier() {
    let read = |text: &str| text.parse::<Time>().unwrap();
    assert!(read("2027-01-15T08:00:00.000000001Z") > time(START));
    let last = "9999-12-31T23:59:59.999999Z";
    assert_eq!(read("9999-12-31T23:59:59.9999999Z").to_string(), last);
    let leap = read("9999-12-31T23:59:60-23:59");
    assert_eq!(read(&leap.to_string()), leap);
}

#[test]
fn a_path_has_one_spelling() {
    for (text, canonical) in [
        ("", "/"),
        ("/MY/Kit@Draft/", "/my/kit"),
        ("/my/kit@LATEST", "/my/kit@latest"),
        ("/%40hub/web@latest", "/@hub/web"),
        ("/@hub/web%401.2", "/@hub/web@1.2.0"),
        ("/my/kit@1.0.0-RC.1", "/my/kit@1.0.0-RC.1"),
    ] {
        assert_eq!(text.parse::<Path>().unwrap().as_str(), canonical);
    }
    for text in [
        "//",
        "/my",
        "/my/all",
        "/my%2Fkit",
        "/my/a%2Fb",
        "/@hub/web@draft",
        "/my/../my/kit",
    ] {
        assert!(text.parse::<Path>().is_err(), "{text}");
    }
}

#[test]
fn merged_rules_show_the_strictest_of_each_and_every_reason() {
    let [a, b] = [
        r#"{"max_price": "2 USD", "min_tier": "TRUSTED", "min_quality": 0.25}"#,
        r#"{"max_price": "1 USD", "min_quality": 0.5}"#,
    ]
    .map(|rules| MergedRules::new(&from_str(rules).unwrap()).unwrap());
    let both = a.merge(&b);
    assert_eq!(json!(both.max_prices()), json!(["1 USD"]));
    assert_eq!(
        (both.min_tier(), both.min_quality()),
        (Tier::Trusted, Some(0.5))
    );
    let quote = Quote {
        provider: "sky",
        price: &Price::FREE,
        tier: Tier::New,
        quality: None,
    };
    let reasons = both.check(&quote).unwrap_err();
    assert_eq!(format!("{reasons:?}"), "[BelowMinTier, BelowMinQuality]");
    assert!(
        reasons
            .to_string()
            .ends_with("BELOW_MIN_TIER, BELOW_MIN_QUALITY")
    );
}
