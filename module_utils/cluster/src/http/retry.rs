//! Gives every request a deadline, and every retry a bound.
//!
//! kube's client would not do: it has no deadline for an answer, gives up at once on a lost connection, and sends any
//! request up to fifteen more times without telling the caller that one of them may have been carried out.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::error::{Error, Result};
use super::request::Resend;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PATIENCE: Duration = Duration::from_secs(2);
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

    /// How long to wait on a kept connection, or for the resident, before opening a connection anew. Most of a short
    /// deadline is left for that.
    pub(crate) fn patience(self) -> Duration {
        LONGEST_PATIENCE.min(self.timeout / 4)
    }

    /// Pauses after a conflict, unless it is the first.
    pub async fn conflict_backoff(earlier_conflicts: u32) {
        if earlier_conflicts > 0 {
            sleep(Self::pause(earlier_conflicts.min(4) - 1) / 2).await;
        }
    }

    /// The pause before the retry with this number, from 0. Jitter keeps competing tasks apart.
    pub(crate) fn pause(retry: u32) -> Duration {
        let doubled = FIRST_PAUSE.saturating_mul(1 << retry.min(8)).min(LONGEST_PAUSE);
        let jitter = 0.75 + fastrand::f64() / 2.0;
        doubled.mul_f64(jitter)
    }

    /// The first success of `attempt`. An error says whether any of the attempts may have been carried out.
    pub(crate) async fn run<T>(self, host: &str, resend: Resend, attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
        let began = Instant::now();
        let mut retry = 0;
        let mut timeouts = 0;
        let mut may_have_applied = false;
        loop {
            let mut is_server_dead = false;
            let mut error = match timeout(self.timeout, attempt()).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(error)) => error,
                Err(_) => {
                    timeouts += 1;
                    is_server_dead = timeouts > 1 || began.elapsed() >= LONG_SILENCE;
                    Error::timeout(host, self.timeout)
                }
            };
            // A later refusal does not undo an earlier attempt whose response was lost.
            may_have_applied |= error.may_have_applied;
            let may_resend = match resend {
                Resend::Always => true,
                Resend::IfNotApplied => !may_have_applied,
                Resend::Never => false,
            };
            let may_pass_soon = error.is_transient() && !is_server_dead && error.retry_after <= LONGEST_RETRY_AFTER;
            if !may_resend || !may_pass_soon || retry >= self.retries {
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
    async fn attempts(resend: Resend, faults: &[Error]) -> (usize, Error) {
        let count = Cell::new(0);
        let attempt = async || {
            let earlier = count.replace(count.get() + 1);
            Err::<(), _>(faults[earlier.min(faults.len() - 1)].clone())
        };
        let error = Policy { retries: 2, ..Policy::default() }.run("host", resend, attempt).await.unwrap_err();
        (count.get(), error)
    }

    #[tokio::test]
    async fn only_a_fault_that_may_pass_is_retried_and_only_so_often() {
        let budget = json!({"causes": [{"reason": "DisruptionBudget"}]});
        for (resend, fault, expected) in [
            (Resend::Always, answer(503, json!({})), 3),
            (Resend::Always, answer(403, json!({})), 1),
            (Resend::Always, answer(429, budget), 1),
            (Resend::Always, answer(429, json!({"retryAfterSeconds": 31})), 1),
            (Resend::IfNotApplied, answer(429, json!({})), 3),
            (Resend::IfNotApplied, answer(504, json!({})), 1),
            (Resend::Never, answer(429, json!({})), 1),
        ] {
            assert_eq!(attempts(resend, std::slice::from_ref(&fault)).await.0, expected, "{fault:?}");
        }
    }

    #[tokio::test]
    async fn a_refusal_after_a_lost_answer_says_that_the_write_may_be_stored() {
        let (count, error) = attempts(Resend::Always, &[answer(504, json!({})), answer(409, json!({}))]).await;
        assert_eq!(count, 2);
        assert!(error.is(409) && error.may_have_applied);
    }

    #[test]
    fn a_dead_kept_connection_takes_neither_long_nor_much_of_a_short_deadline() {
        let patience = |seconds| Policy { timeout: Duration::from_secs(seconds), retries: 0 }.patience().as_millis();
        assert_eq!([1, 30, 600].map(patience), [250, 2000, 2000]);
    }

    #[tokio::test]
    async fn a_silent_server_costs_two_timeouts_at_most() {
        let count = Cell::new(0);
        let attempt = async || {
            count.set(count.get() + 1);
            std::future::pending::<Result<()>>().await
        };
        let policy = Policy { timeout: Duration::from_millis(1), retries: 5 };
        assert!(policy.run("host", Resend::Always, attempt).await.unwrap_err().may_have_applied);
        assert_eq!(count.get(), 2);
    }
}
