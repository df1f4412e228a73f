//! Gives every request a deadline, and every retry a bound.
//!
//! kube's retries are off. It has no deadline for an answer, gives up at once on a lost connection, and sends any
//! request up to fifteen more times without telling the caller that one of them may have been carried out.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::error::{Error, Result};
use super::request::Repeat;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(30);
/// A server that has been silent this long is given up on, so that a dead one costs one timeout and not six.
const LONG_SILENCE: Duration = Duration::from_secs(15);

/// The deadline and the retries of one request.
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
    pub async fn conflict_backoff(earlier_conflicts: u32) {
        if earlier_conflicts > 0 {
            sleep(Self::pause(earlier_conflicts.min(4) - 1) / 2).await;
        }
    }

    /// The pause before the retry with this number, from 0. Jitter keeps competing tasks apart.
    pub(crate) fn pause(retry: u32) -> Duration {
        FIRST_PAUSE.saturating_mul(1 << retry.min(8)).min(LONGEST_PAUSE).mul_f64(0.75 + fastrand::f64() / 2.0)
    }

    /// The first success of `attempt`. An error says whether any of the attempts may have been carried out.
    pub(crate) async fn run<T>(self, host: &str, repeat: Repeat, attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
        let (mut retry, mut may_have_applied, mut timeouts) = (0, false, 0);
        let began = Instant::now();
        loop {
            let (mut error, is_silent) = match timeout(self.timeout, attempt()).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(error)) => (error, false),
                Err(_) => {
                    timeouts += 1;
                    (Error::timeout(host, self.timeout), timeouts > 1 || began.elapsed() >= LONG_SILENCE)
                }
            };
            may_have_applied |= error.may_have_applied;
            let gives_up = !error.is_transient()
                || retry >= self.retries
                || is_silent
                || error.retry_after > LONGEST_RETRY_AFTER
                || (repeat == Repeat::IfNotApplied && may_have_applied);
            if gives_up {
                error.may_have_applied = may_have_applied;
                return Err(error);
            }
            sleep(error.retry_after.max(Self::pause(retry))).await;
            retry += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use http::StatusCode;
    use serde_json::json;

    use super::*;

    fn answer(code: u16, details: serde_json::Value) -> Error {
        let status = serde_json::from_value(json!({"message": "no", "details": details})).unwrap();
        Error::from_status(StatusCode::from_u16(code).unwrap(), status)
    }

    /// Fails with each of `faults` in turn, and with the last from then on. Returns the attempts and the final error.
    async fn attempts(repeat: Repeat, faults: &[Error]) -> (usize, Error) {
        let count = Cell::new(0);
        let attempt = async || Err::<(), _>(faults[count.replace(count.get() + 1).min(faults.len() - 1)].clone());
        let error = Policy { retries: 2, ..Policy::default() }.run("host", repeat, attempt).await.unwrap_err();
        (count.get(), error)
    }

    #[tokio::test]
    async fn only_a_fault_that_may_pass_is_retried_and_only_so_often() {
        let budget = json!({"causes": [{"reason": "DisruptionBudget"}]});
        for (repeat, fault, expected) in [
            (Repeat::Always, answer(503, json!({})), 3),
            (Repeat::Always, answer(403, json!({})), 1),
            (Repeat::Always, answer(429, budget), 1),
            (Repeat::Always, answer(429, json!({"retryAfterSeconds": 31})), 1),
            (Repeat::IfNotApplied, answer(429, json!({})), 3),
            (Repeat::IfNotApplied, answer(504, json!({})), 1),
        ] {
            assert_eq!(attempts(repeat, std::slice::from_ref(&fault)).await.0, expected, "{fault:?}");
        }
    }

    #[tokio::test]
    async fn a_refusal_after_a_lost_answer_says_that_the_write_may_be_stored() {
        let (count, error) = attempts(Repeat::Always, &[answer(504, json!({})), answer(409, json!({}))]).await;
        assert_eq!((count, error.is(409), error.may_have_applied), (2, true, true));
    }

    #[tokio::test]
    async fn a_silent_server_costs_two_timeouts_at_most() {
        let count = Cell::new(0);
        let attempt = async || {
            count.set(count.get() + 1);
            std::future::pending::<Result<()>>().await
        };
        let policy = Policy { timeout: Duration::from_millis(1), retries: 5 };
        assert!(policy.run("host", Repeat::Always, attempt).await.unwrap_err().may_have_applied);
        assert_eq!(count.get(), 2);
    }
}
