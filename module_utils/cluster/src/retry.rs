//! Gives every request a deadline, and every retry a bound.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use crate::error::{Error, Result};
use crate::request::Repeat;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(30);
/// A server that has been silent this long is given up on, so that a dead one costs one timeout and not six.
const LONG_SILENCE: Duration = Duration::from_secs(15);

/// How patient to be with one request.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// The deadline of each attempt.
    pub timeout: Duration,
    /// How many attempts may follow the first.
    pub retries: u32,
}

impl Default for Policy {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(30), retries: 5 }
    }
}

impl Policy {
    /// How often a write may be planned anew. A conflict only means that another writer was faster,
    /// so it is given more tries than a fault.
    pub fn conflicts(self) -> u32 {
        self.retries * 3
    }

    /// Pauses after a conflict, unless it is the first.
    pub async fn yield_to_rival(earlier_conflicts: u32) {
        if earlier_conflicts > 0 {
            sleep(Self::pause(earlier_conflicts.min(4) - 1) / 2).await;
        }
    }

    /// The pause before the retry with this number, from 0. Jitter keeps competing tasks apart.
    pub(crate) fn pause(retry: u32) -> Duration {
        FIRST_PAUSE.saturating_mul(1 << retry.min(8)).min(LONGEST_PAUSE).mul_f64(0.75 + fastrand::f64() / 2.0)
    }

    /// The first success, and whether an attempt before it may have been carried out too.
    pub(crate) async fn run<T>(
        self,
        host: &str,
        repeat: Repeat,
        attempt: impl AsyncFn() -> Result<T>,
    ) -> Result<(T, bool)> {
        let (mut retry, mut may_have_applied, mut silences) = (0, false, 0);
        let began = Instant::now();
        loop {
            let mut error = match timeout(self.timeout, attempt()).await {
                Ok(Ok(answer)) => return Ok((answer, may_have_applied)),
                Ok(Err(error)) => error,
                Err(_) => Error::timeout(host, self.timeout),
            };
            may_have_applied |= error.may_have_applied;
            silences += u32::from(error.timed_out);
            let gives_up = !error.transient
                || retry >= self.retries
                || (error.timed_out && (silences > 1 || began.elapsed() >= LONG_SILENCE))
                || error.retry_after.is_some_and(|pause| pause > LONGEST_RETRY_AFTER)
                || (repeat == Repeat::IfNotApplied && may_have_applied)
                || (repeat == Repeat::UnlessThrottled && error.is(429));
            if gives_up {
                error.may_have_applied = may_have_applied;
                return Err(error);
            }
            sleep(error.retry_after.unwrap_or_default().max(Self::pause(retry))).await;
            retry += 1;
        }
    }
}
