//! Counting hourly limits outside the process.

use grantline::Time;
use grantline::meter::{Limit, Tally};

use crate::BoxFuture;

/// A store in which replicas count calls together. The `redis` feature has one.
///
/// ```
/// use grantline::Time;
/// use grantline::meter::{Limit, Tally};
///
/// struct Down;
///
/// impl grantline_rmcp::SharedMeter for Down {
///     async fn count(&self, _: &[Limit<'_>], _: Time) -> Tally {
///         Tally::Unavailable
///     }
/// }
/// ```
pub trait SharedMeter: Send + Sync + 'static {
    /// Counts one call against all of the limits, or none. The call waits for this, so answer
    /// [`Tally::Unavailable`] when the store is slow. A call without limits never comes here.
    fn count(&self, limits: &[Limit<'_>], now: Time) -> impl Future<Output = Tally> + Send;
}

/// Keeps the meter's type out of the gate's.
pub(crate) trait AnyMeter: Send + Sync {
    fn count<'a>(&'a self, limits: &'a [Limit<'a>], now: Time) -> BoxFuture<'a, Tally>;
}

impl<M: SharedMeter> AnyMeter for M {
    fn count<'a>(&'a self, limits: &'a [Limit<'a>], now: Time) -> BoxFuture<'a, Tally> {
        Box::pin(SharedMeter::count(self, limits, now))
    }
}
