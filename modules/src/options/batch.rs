//! The options for a task that goes through several objects.

use reconcile::BatchOptions;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Batch {
    /// Go on after an object fails, and succeed. Each failure becomes a warning, and the `error` of its object's result.
    #[serde(default)]
    continue_on_error: bool,
    /// How many objects are written at a time.
    ///
    /// With 1 they are written in document order, and each is waited for before the next. With more they are written
    /// in stages (Namespaces and CRDs first, webhooks last, and the reverse for deletion) and then waited for together.
    #[schemars(range(min = 1, max = 256), extend("default" = 1))]
    parallel: usize,
}

impl From<Batch> for BatchOptions {
    fn from(Batch { continue_on_error, parallel }: Batch) -> Self {
        Self { continue_on_error, parallel }
    }
}
