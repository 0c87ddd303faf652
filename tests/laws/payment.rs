//! The laws of the payment guard.

use std::sync::Barrier;

use crate::at;
use crate::model::generate::{self, Dice};
use crate::model::{Model, START};
use grantline::payment::{
    Address, Guard, ID_BYTES, Ledger, Limits, PAID_URLS, Pass, Payment, Profile,
};
use grantline::{PolicyError, Time};
use serde::Deserialize;
use serde_json::{Value, json};

const PAYEE: &str = "0x1212121212121212121212121212121212121212";
const PROFILE: &str = include_str!("../stored/payment-profile.json");
const LEDGER: &str = include_str!("../stored/payment-ledger.json");
const DAY: i64 = 86_400;

fn capped(per_call: &str, per_day: &str) -> Guard {
    let limits = Limits::from_args(per_call, per_day, None, None).unwrap();
    Guard::new(Profile::default().with(&limits).unwrap(), Ledger::default())
}

fn payment<'a>(id: &'a str, amount: &str) -> Payment<'a> {
    Payment {
        id,
        amount: amount.parse().unwrap(),
        payee: PAYEE,
        url: "/",
    }
}

fn pay(guard: &Guard, id: &str, amount: &str, now: Time) -> &'static str {
    match guard.check(&payment(id, amount), now) {
        Ok(Pass::First(_)) => "first",
        Ok(Pass::Repeat) => "repeat",
        Ok(Pass::Free) => "free",
        Err(refusal) => refusal.code(),
    }
}

/// Takes a step in the model's terms.
fn answer(guard: &Guard, step: &Value) -> Value {
    if let Some(limits) = step.get("limits") {
        let ok = Limits::deserialize(limits).is_ok_and(|limits| guard.set_limits(&limits).is_ok());
        return json!({ "ok": ok });
    }
    if let Some(id) = step["release"].as_str() {
        guard.release(id);
        return json!({ "ok": true });
    }
    let payment = Payment {
        id: step["pay"].as_str().unwrap(),
        amount: Deserialize::deserialize(&step["amount"]).unwrap(),
        payee: step["payee"].as_str().unwrap(),
        url: step["url"].as_str().unwrap_or("/"),
    };
    match guard.check(&payment, at(step["now"].as_i64().unwrap() - START)) {
        Ok(pass) => json!({ "allow": true, "repeat": pass == Pass::Repeat }),
        Err(refusal) => json!({ "allow": false, "code": refusal.code() }),
    }
}

fn restarted(guard: &Guard) -> Guard {
    let saved = serde_json::to_string(&(guard.profile(), guard.ledger())).unwrap();
    let (profile, ledger) = serde_json::from_str(&saved).unwrap();
    Guard::new(profile, ledger)
}

/// Steps of every kind, with odd amounts, payees and limits.
fn varied(dice: &mut Dice, model: &Model) -> Value {
    let is_ours = |step: &Value| ["pay", "limits", "release"].map(|key| step.get(key).is_some());
    let mut steps = std::iter::repeat_with(|| generate::step(dice, model));
    steps.find(|step| is_ours(step).contains(&true)).unwrap()
}

/// Steps that keep the window near its cap for days, under a clock that jumps both ways.
fn crowded(dice: &mut Dice, model: &Model) -> Value {
    let id = dice.below(300).to_string();
    let asset = dice.pick(&["USD", "USD", "USD", "USD", "EUR"]);
    let amount = format!("{} {asset}", dice.pick(&["0.07", "0.1"]));
    let mut step = match dice.below(100) {
        0..3 => json!({ "limits": { "per_call": amount, "per_day": format!("4 {asset}") } }),
        3..20 => json!({ "release": id }),
        _ => json!({ "pay": id, "amount": amount, "payee": PAYEE }),
    };
    let jump = dice.pick(&[0, 0, 1, 600, 600, 1800, -3600, -DAY]);
    step["now"] = (model.clock() + jump).into();
    step
}

/// Hands each seeded step to `take`, with the model's answer.
fn runs<T: Default>(mut take: impl FnMut(&mut T, &Value, Value)) {
    let kinds = [(20, 100, varied as fn(&mut _, &_) -> _), (2, 1500, crowded)];
    for (seeds, steps, next) in kinds {
        for seed in 0..crate::scaled(seeds).into() {
            let mut model = Model::new(&json!({ "format": 1 })).unwrap();
            let (mut dice, mut state) = (Dice::from_seed(seed), T::default());
            for _ in 0..steps {
                let step = next(&mut dice, &model);
                take(&mut state, &step, model.answer(&step));
            }
        }
    }
}

#[test]
fn the_guard_answers_as_the_model() {
    let mut seen = std::collections::BTreeSet::new();
    runs(|guard: &mut Guard, step, want| {
        assert_eq!(answer(guard, step), want, "{step}");
        seen.insert(want.to_string());
    });
    assert_eq!(seen.len(), 7 + 2 + 2, "each refusal, pass and ok: {seen:?}");
}

#[test]
fn a_ledger_saved_and_restored_at_any_point_answers_as_one_that_was_not() {
    runs(
        |(kept, restored, steps): &mut (Guard, Guard, u32), step, _| {
            *steps += 1;
            // A long run has a long ledger, which is slow to write at every step.
            if *steps < 100 || *steps % 17 == 0 {
                *restored = restarted(restored);
            }
            assert_eq!(answer(restored, step), answer(kept, step), "{step}");
            assert_eq!(restored.ledger(), kept.ledger());
        },
    );
}

#[test]
fn eight_racing_threads_never_exceed_the_day_nor_sign_twice() {
    let (guard, start) = (capped("0.01", "5"), Barrier::new(8));
    let race = |thread: usize| {
        start.wait();
        // Each id is tried by two threads.
        let ids = (0..1000).map(|n| format!("{}-{n}", thread / 2));
        Vec::from_iter(ids.filter(|id| pay(&guard, id, "0.01", at(0)) == "first"))
    };
    let mut signed: Vec<String> = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..8).map(|n| scope.spawn(move || race(n))));
        let results = threads.into_iter().map(|thread| thread.join().unwrap());
        results.flatten().collect()
    });
    assert_eq!(signed.len(), 500);
    signed.sort();
    signed.dedup();
    assert_eq!(signed.len(), 500);
    assert!(guard.remaining(at(0)).is_free());
}

#[test]
fn a_sum_is_never_rounded() {
    let (guard, least) = (capped("10", "10"), "1e-28");
    assert_eq!(pay(&guard, "a", least, at(0)), "first");
    assert_eq!(pay(&guard, "b", "10", at(0)), "G7_PER_DAY");
    let left = guard.remaining(at(0)).to_string();
    assert_eq!(left, format!("9.{} USD", "9".repeat(27)));
    assert!(guard.release("a") && !guard.release("a"));
    assert_eq!(pay(&guard, "b", "10", at(0)), "first");
    assert_eq!(pay(&guard, "a", least, at(0)), "G7_PER_DAY");
}

#[test]
fn a_sum_past_the_largest_price_is_a_refusal() {
    let most = "79228162514264337593543950335";
    let guard = capped(most, most);
    assert_eq!(guard.remaining(at(0)), most.parse().unwrap());
    assert_eq!(pay(&guard, "a", most, at(0)), "first");
    assert_eq!(pay(&guard, "b", most, at(0)), "G7_PER_DAY");
    assert_eq!(pay(&guard, "b", "0.1", at(0)), "G7_PER_DAY");
}

#[test]
fn neither_a_refusal_nor_a_release_lets_the_clock_give_room_back() {
    let guard = capped("1", "1");
    assert_eq!(pay(&guard, "a", "1", at(0)), "first");
    assert_eq!(pay(&guard, "b", "2", at(9 * DAY)), "G7_PER_CALL");
    assert_eq!(pay(&guard, "b", "1", at(DAY - 1)), "G7_PER_DAY");
    assert_eq!(pay(&guard, "b", "1", at(DAY)), "first");
    assert!(!guard.release("a") && guard.release("b"));
    let Ok(Pass::First(late)) = restarted(&guard).check(&payment("c", "1"), at(0)) else {
        panic!("there is room");
    };
    assert_eq!((late.id(), late.at()), ("c", at(DAY)));
    assert_eq!(late.amount().to_string(), "1 USD");
    assert_eq!(late.payee().as_str(), PAYEE);
}

#[test]
fn a_repeat_meets_the_limits_of_its_own_time_and_stays_counted() {
    let guard = capped("1", "5");
    assert_eq!(pay(&guard, "a", "1", at(0)), "first");
    assert_eq!(pay(&guard, "a", "0", at(0)), "free");
    guard.set_profile(capped("1", "0.5").profile());
    assert_eq!(pay(&guard, "a", "1", at(1)), "G7_PER_DAY");
    assert!(guard.remaining(at(1)).is_free());
    guard.set_profile(capped("1", "1").profile());
    assert_eq!(pay(&guard, "a", "1.0", at(DAY - 1)), "repeat");
    assert_eq!(pay(&guard, "a", "1", at(DAY)), "first");
}

#[test]
fn what_a_caller_chooses_is_bounded_and_stays_text() {
    let (guard, long) = (Guard::default(), "\u{1b}".repeat(100 * ID_BYTES));
    assert_eq!(pay(&guard, &long[..ID_BYTES], "0.1", at(0)), "first");
    let code = pay(&guard, &long[..=ID_BYTES], "0.1", at(0));
    assert_eq!(code, "PAYMENT_ID_INVALID");
    assert_eq!(restarted(&guard).ledger(), guard.ledger());

    let limits = Limits::from_args("1", "1", None, Some("/my/kit")).unwrap();
    guard.set_limits(&limits).unwrap();
    for (payee, url) in [(long.as_str(), "/my/kit"), (PAYEE, &long)] {
        let mut payment = payment("a", "0.1");
        (payment.payee, payment.url) = (payee, url);
        let message = guard.check(&payment, at(0)).unwrap_err().to_string();
        assert!(message.len() < 2000 && !message.contains('\u{1b}'));
    }
}

#[test]
fn a_profile_prints_as_a_person_reads_it() {
    let default = "per_call: 0.50 USD\nper_day: 5 USD\nproviders: any\npaid_urls: any";
    assert_eq!(Profile::default().to_string(), default);
    let nowhere = json!({ "per_call": 1, "per_day": 2, "paid_urls": [] });
    let profile = Profile::default().with(&Limits::deserialize(nowhere).unwrap());
    assert!(profile.unwrap().to_string().ends_with("paid_urls: none"));
}

#[test]
fn an_account_is_read_by_the_caip_10_grammar() {
    let longest = format!("abcd-123:{}:{}", "_".repeat(32), "%".repeat(128));
    for account in ["bip:0:a", "solana:5eykt-4_Us:7S3P.4-Hx%20", &longest] {
        assert_eq!(account.parse::<Address>().unwrap().as_str(), account);
    }
    for (text, help) in [
        ("ab:1:a", "NAMESPACE:"),
        ("abcdefghi:1:a", "NAMESPACE:"),
        ("Solana:1:a", "NAMESPACE:"),
        ("so_lana:1:a", "NAMESPACE:"),
        ("solana::a", "NAMESPACE:"),
        ("solana:1.0:a", "NAMESPACE:"),
        ("solana:1:", "NAMESPACE:"),
        ("solana:1:a b", "NAMESPACE:"),
        ("solana:a", "NAMESPACE:"),
        (&longest.replacen('_', "__", 1), "NAMESPACE:"),
        (&longest.replacen('%', "%%", 1), "NAMESPACE:"),
        ("0x12", "exactly 40"),
        (&PAYEE.to_uppercase(), "exactly 40"),
    ] {
        let error = text.parse::<Address>().unwrap_err().to_string();
        assert!(error.contains(help), "{error}");
    }
}

#[test]
fn a_guard_shows_a_log_its_profile_and_no_payment() {
    let guard = Guard::default();
    assert_eq!(pay(&guard, "call-1", "0.1", at(0)), "first");
    let shown = format!("{guard:?}");
    assert!(
        shown.contains("per_day") && !shown.contains("call-1"),
        "{shown}"
    );
}

#[test]
fn a_list_of_another_type_is_told_what_it_may_be() {
    let limits = json!({ "per_call": 1, "per_day": 2, "providers": false });
    let error = Limits::deserialize(limits).unwrap_err().to_string();
    assert!(error.contains("a list, or \"off\""), "{error}");
}

#[cfg(feature = "schema")]
#[test]
fn the_schema_of_a_list_allows_off_or_texts() {
    assert_eq!(json!(schemars::schema_for!(Address))["type"], "string");
    let list = json!(schemars::schema_for!(grantline::payment::List<Address>));
    let texts = json!({ "type": "array", "items": { "type": "string" } });
    assert_eq!(list["anyOf"], json!([{ "const": "off" }, texts]));
}

#[test]
fn a_list_as_people_type_it_allows_nothing_extra() {
    let limits = Limits::from_args("1", "5", None, Some(" /MY/kit/ , /@hub/web@1,")).unwrap();
    let paths = limits.paid_urls.unwrap().to_string();
    assert_eq!(paths, "/my/kit, /@hub/web@1.0.0");
}

#[test]
fn a_bad_change_is_refused_with_its_place_and_reason() {
    let (payees, paths) = ([PAYEE; 101].join(","), "/,".repeat(PAID_URLS + 1));
    for (per_day, providers, paid_urls, field, reason) in [
        ("5", "skycast", "off", "providers", "never provider ids"),
        ("5", &PAYEE[..41], "off", "providers", "40 hex digits"),
        ("5", "any", "off", "providers", "give off alone"),
        ("5", &payees, "off", "providers", "1 to 100"),
        ("5", "off", "", "paid_urls", "empty"),
        ("5", "off", "/my/kit?free", "paid_urls", "no query"),
        ("5", "off", &paths, "paid_urls", "over 10000"),
        ("5 USDC", "off", "off", "per_day", "one asset"),
        ("1,500", "off", "off", "per_day", "comma"),
    ] {
        let guard = Guard::default();
        let limits = Limits::from_args("1", per_day, Some(providers), Some(paid_urls));
        let error = limits.and_then(|l| guard.set_limits(&l)).unwrap_err();
        assert_eq!(place(&error), field);
        assert!(error.to_string().contains(reason), "{error}");
        assert_eq!(guard.profile(), Profile::default());
    }
}

fn place(error: &PolicyError) -> String {
    error.problems()[0].path.to_string()
}

fn value(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

#[test]
fn the_stored_samples_open_and_are_written_back_the_same() {
    let profile = Profile::from_json(&format!("\u{feff}{PROFILE}")).unwrap();
    let guard = Guard::new(profile, Ledger::from_json(LEDGER).unwrap());
    assert_eq!(json!(guard.profile()), value(PROFILE));
    assert_eq!(json!(guard.ledger()), value(LEDGER));

    assert_eq!(guard.remaining(at(0)).to_string(), "0.75 USDC");
    assert_eq!(pay(&guard, "call-1", "0.40", at(0)), "PAYMENT_ID_REUSED");
    assert_eq!(pay(&guard, "call-2", "0.25 usdc", at(DAY)), "repeat");
    assert_eq!(pay(&guard, "call-2", "0.25 usdc", at(DAY + 1)), "first");
}

/// The text cut short at each byte, and with each field missing, `null` or unknown.
fn damaged(json: &str, objects: &[&str]) -> Vec<String> {
    let cuts = (0..json.trim_end().len()).map(|end| json[..end].to_owned());
    let mut texts = Vec::from_iter(cuts.chain(["{}", "[]", "null"].map(String::from)));
    texts.push(json.replace("\"format\": 1", "\"format\": 2"));
    for pointer in objects {
        let fields = value(json).pointer(pointer).unwrap().clone();
        for (key, field) in fields.as_object().unwrap() {
            for put in [None, Some((&**key, &Value::Null)), Some(("other", field))] {
                let (mut whole, mut object) = (value(json), fields.as_object().unwrap().clone());
                match put {
                    Some((key, field)) => object.insert(key.into(), field.clone()),
                    None => object.remove(key),
                };
                *whole.pointer_mut(pointer).unwrap() = object.into();
                texts.push(whole.to_string());
            }
        }
    }
    texts
}

#[test]
fn a_damaged_profile_is_an_error_and_never_the_defaults() {
    let two_assets = PROFILE.replace("1 USDC", "1 USD");
    for text in damaged(PROFILE, &[""]).into_iter().chain([two_assets]) {
        assert!(Profile::from_json(&text).is_err(), "{text}");
        assert!(serde_json::from_str::<Profile>(&text).is_err(), "{text}");
    }
}

#[test]
fn a_damaged_ledger_is_an_error_and_never_an_empty_one() {
    for text in damaged(LEDGER, &["", "/payments/1"]) {
        assert!(Ledger::from_json(&text).is_err(), "{text}");
    }
    for (from, to, field) in [
        ("call-2", "call-1", "id"),
        ("call-2", &"x".repeat(ID_BYTES + 1), "id"),
        ("0.25", "0", "amount"),
        ("0.25", "-1", "amount"),
        (PAYEE, "skycast", "payee"),
        ("T08", "T06", "at"),
        ("T08", "T10", "at"),
    ] {
        let text = LEDGER.replace(from, to);
        let error = Ledger::from_json(&text).unwrap_err();
        assert_eq!(place(&error), format!("payments[1].{field}"));
        assert!(serde_json::from_str::<Ledger>(&text).is_err(), "{text}");
    }
}
