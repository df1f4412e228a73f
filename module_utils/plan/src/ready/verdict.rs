//! How far an object has come.

/// Whether an object is ready, and if not, why.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Verdict {
    /// It is there.
    Ready,
    /// It may yet get there; the text says where it stands.
    Waiting(String),
    /// It never will; the text says why.
    Failed(String),
}

impl Verdict {
    /// The verdict of `next` if this one is `Ready`, and else this one.
    pub fn and(self, next: impl FnOnce() -> Self) -> Self {
        if self == Self::Ready { next() } else { self }
    }

    /// `Waiting` in this `state` if it is `pending`, and else `Ready`.
    pub(super) fn waiting_if(pending: bool, state: impl FnOnce() -> String) -> Self {
        if pending { Self::Waiting(state()) } else { Self::Ready }
    }
}
