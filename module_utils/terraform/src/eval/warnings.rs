//! The warnings of a conversion, and what it skipped.

use std::collections::HashSet;

use crate::conversion::Skipped;
use crate::error::Location;

/// Each warning is kept once, however many instances of a resource give it.
#[derive(Default)]
pub(super) struct Warnings {
    messages: Vec<String>,
    seen: HashSet<String>,
    skipped: Vec<Skipped>,
    is_muted: bool,
}

impl Warnings {
    /// Adds a warning, unless warnings are muted.
    pub fn add(&mut self, at: &Location, warning: &str) {
        if !self.is_muted {
            self.add_if_new(format!("{at}: {warning}"));
        }
    }

    /// Notes that the resource or the module at `address` is skipped. This is never muted.
    pub fn add_skipped(&mut self, address: &str, reason: &str, at: &Location) {
        if self.add_if_new(format!("{at}: {address} is skipped: {reason}")) {
            self.skipped.push(Skipped { address: address.into(), reason: reason.into() });
        }
    }

    fn add_if_new(&mut self, message: String) -> bool {
        let is_new = self.seen.insert(message.clone());
        if is_new {
            self.messages.push(message);
        }
        is_new
    }

    /// Mutes or unmutes warnings, and returns whether they were muted before.
    pub fn set_muted(&mut self, is_muted: bool) -> bool {
        std::mem::replace(&mut self.is_muted, is_muted)
    }

    /// Takes the warnings so far, in the order in which they came.
    pub fn take_messages(&mut self) -> Vec<String> {
        std::mem::take(&mut self.messages)
    }

    pub fn into_skipped(self) -> Vec<Skipped> {
        self.skipped
    }
}
