//! The outcome of a readiness check.

/// Whether an object is ready, and if not, why.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Verdict {
    /// The object has reached the goal.
    Ready,
    /// The object may yet reach the goal. The text says what is missing.
    Waiting(String),
    /// The object will never reach the goal. The text says why.
    Failed(String),
}

impl Verdict {
    /// The verdict of `next` if this one is `Ready`, and else this one.
    pub fn and(self, next: impl FnOnce() -> Self) -> Self {
        if self == Self::Ready { next() } else { self }
    }

    /// `Waiting` with the text of `state` if `pending` is true, and else `Ready`.
    pub(super) fn waiting_if(pending: bool, state: impl FnOnce() -> String) -> Self {
        if pending { Self::Waiting(state()) } else { Self::Ready }
    }
}
