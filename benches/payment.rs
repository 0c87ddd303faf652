//! The payment guard with an empty window, and with 100,000 payments in it.

use std::time::{Duration, UNIX_EPOCH};

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use grantline::payment::{Guard, Limits, Pass, Payment};
use grantline::{Price, Time};

const DAY: Duration = Duration::from_secs(86_400);

/// A payer whose clock moves so that each payment pushes the oldest out of the window.
struct Payer {
    guard: Guard,
    amount: Price,
    pace: Duration,
    paid: u32,
}

impl Payer {
    fn with(payments: u32) -> Self {
        let mut payer = Self {
            guard: Guard::default(),
            amount: "0.001".parse().unwrap(),
            pace: DAY / payments.max(1),
            paid: 0,
        };
        let limits = Limits::from_args("500", "500", None, None).unwrap();
        payer.guard.set_limits(&limits).unwrap();
        (0..payments).for_each(|_| payer.pay_next());
        payer
    }

    fn now(&self) -> Time {
        Time::try_from(UNIX_EPOCH + self.pace * self.paid).unwrap()
    }

    fn payment<'a>(&self, id: &'a str) -> Payment<'a> {
        Payment {
            id,
            amount: self.amount.clone(),
            payee: "eip155:8453:0x1212121212121212121212121212121212121212",
            url: "/",
        }
    }

    fn pay_next(&mut self) {
        self.paid += 1;
        self.pay(&self.paid.to_string(), self.now());
    }

    fn pay(&self, id: &str, now: Time) {
        let pass = self.guard.check(&self.payment(id), now);
        assert!(matches!(pass, Ok(Pass::First(_))));
    }
}

fn guard(c: &mut Criterion) {
    let mut group = c.benchmark_group("payment");
    for payments in [0, 100_000] {
        let named = |name| BenchmarkId::new(name, payments);
        let payer = Payer::with(payments);
        let now = payer.now();

        group.bench_function(named("pass_and_release"), |b| {
            b.iter(|| {
                payer.pay("new", now);
                assert!(payer.guard.release("new"));
            });
        });

        // Half a day on, so that half of the window has expired and nothing has swept it.
        let later = Time::from_unix(now.unix_seconds() + 43_200).unwrap();
        let mut invalid = payer.payment("new");
        invalid.payee = "skycast";
        group.bench_function(named("refuse_half_expired"), |b| {
            b.iter(|| payer.guard.check(&invalid, later).unwrap_err());
        });

        payer.pay("again", now);
        let again = payer.payment("again");
        group.bench_function(named("repeat"), |b| {
            b.iter(|| assert!(matches!(payer.guard.check(&again, now), Ok(Pass::Repeat))));
        });

        let mut payer = Payer::with(payments);
        group.bench_function(named("pass_and_expire"), |b| {
            b.iter(|| {
                // At one payment a day, the clock would soon pass the year 9999.
                if payments == 0 && payer.paid == 2_000_000 {
                    payer = Payer::with(payments);
                }
                payer.pay_next();
            });
        });
    }
}

criterion_group!(benches, guard);
criterion_main!(benches);
