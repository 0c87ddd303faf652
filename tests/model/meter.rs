//! Hourly limits: check 10.

use std::collections::BTreeMap;

use super::decide::{Denial, Source};
use super::policy::Layer;

/// For each name, the latest hour in which it counted and that hour's calls.
#[derive(Clone, Default)]
pub struct Meter(BTreeMap<(Source, String), (i64, u64)>);

impl Meter {
    pub fn count(
        &mut self,
        layers: &[(Source, &str, &Layer)],
        now: i64,
    ) -> Result<(), Denial<'static>> {
        let mut counted = Vec::new();
        for &(source, name, layer) in layers {
            let Some(limit) = layer.calls_per_hour else {
                continue;
            };
            let key = (source, name.to_string());
            let (hour, calls) = match self.0.get(&key) {
                Some(&(hour, calls)) if hour >= now / 3600 => (hour, calls),
                _ => (now / 3600, 0),
            };
            if calls >= limit {
                return Err(Denial::RateLimited(source, (hour + 1) * 3600 - now));
            }
            counted.push((key, (hour, calls + 1)));
        }
        // Only now, since a call counts against all of its limits or none.
        self.0.extend(counted);
        Ok(())
    }
}
