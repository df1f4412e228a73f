//! Remembers the value of each declaration, and finds cycles among those that are being evaluated.

use std::collections::HashMap;

use super::scope::ModuleId;
use crate::error::{Class, Location, Result};
use crate::value::Value;

/// A declaration's module, and its address there.
pub(super) type Key = (ModuleId, String);
/// A declaration's value, and whether that is sensitive.
pub(super) type Evaluated = Result<(Value, bool)>;

#[derive(Default)]
pub(super) struct Evaluations {
    progress: HashMap<Key, Progress>,
    /// The declarations that are being evaluated, outermost first, each with its absolute address.
    stack: Vec<(Key, String)>,
}

enum Progress {
    Begun,
    Finished(Evaluated),
}

impl Evaluations {
    /// What the declaration came to, or none if it has not been begun. Asking for an unfinished one is a cycle.
    pub fn get(&self, key: &Key, at: &Location) -> Option<Evaluated> {
        match self.progress.get(key)? {
            Progress::Finished(evaluated) => Some(evaluated.clone()),
            Progress::Begun => {
                let cycle = self.stack.iter().skip_while(|(begun, _)| begun != key);
                let mut addresses: Vec<_> = cycle.map(|(_, address)| address.as_str()).collect();
                addresses.extend(addresses.first().copied());
                Some(Err(at.error_of_class(Class::Fatal, format!("there is a cycle: {}", addresses.join(" -> ")))))
            }
        }
    }

    pub fn begin(&mut self, key: Key, absolute_address: String) {
        self.progress.insert(key.clone(), Progress::Begun);
        self.stack.push((key, absolute_address));
    }

    /// Records the result of the declaration that was begun last.
    pub fn finish(&mut self, evaluated: Evaluated) {
        if let Some((key, _)) = self.stack.pop() {
            self.progress.insert(key, Progress::Finished(evaluated));
        }
    }
}
