//! Decides when a long task says how far it has come.

use std::time::{Duration, Instant};

/// A task that is done within this time prints no progress.
const QUIET_START: Duration = Duration::from_secs(3);
const BETWEEN_LINES: Duration = Duration::from_secs(2);

pub(crate) struct Progress {
    /// How far the task has come.
    pub state: String,
    /// The state that was printed last.
    shown: String,
    not_before: Instant,
}

impl Default for Progress {
    fn default() -> Self {
        Self { state: String::new(), shown: String::new(), not_before: Instant::now() + QUIET_START }
    }
}

impl Progress {
    /// The state, if it is new and its turn has come.
    pub fn due(&mut self, now: Instant) -> Option<String> {
        if now < self.not_before || self.state == self.shown {
            return None;
        }
        self.not_before = now + BETWEEN_LINES;
        self.shown = self.state.clone();
        Some(self.shown.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_state_is_shown_and_not_too_soon() {
        let mut progress = Progress::default();
        let began = progress.not_before - QUIET_START;
        for (second, state, shown) in
            [(1, "a", false), (3, "a", true), (4, "b", false), (5, "b", true), (9, "b", false)]
        {
            progress.state = state.into();
            assert_eq!(progress.due(began + Duration::from_secs(second)).is_some(), shown, "at {second} s");
        }
    }
}
