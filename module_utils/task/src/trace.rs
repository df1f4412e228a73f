//! The trace that `-vvv` shows: which cluster and identity a task used, and each request and call of helm.
//!
//! Any crate adds a line with [`trace!`](crate::trace!). The lines are masked only when they are taken out, so a token
//! that the task learns of a moment after a line was written is hidden in that line too.

use std::fmt::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::DefaultGuard;
use tracing::{Event, Metadata, Subscriber};

#[doc(hidden)]
pub use tracing;

/// The target of our own events. Those of the dependencies are left out, since they may quote a header or a body.
pub const TARGET: &str = "ferrokube";

/// Adds a line to the trace, with the arguments of `format!`. They are evaluated only if the task is traced.
#[macro_export]
macro_rules! trace {
    ($($arguments:tt)+) => {
        $crate::trace::tracing::info!(target: $crate::trace::TARGET, $($arguments)+)
    };
}

/// The lines that have not been shown yet. Its clones share them.
#[derive(Clone, Default)]
pub(crate) struct Trace {
    lines: Arc<Mutex<Vec<String>>>,
}

/// Keeps the trace of the current thread going until it is dropped.
pub struct Recording {
    _subscription: DefaultGuard,
}

impl Trace {
    pub fn record(&self) -> Recording {
        Recording { _subscription: tracing::subscriber::set_default(self.clone()) }
    }

    pub fn take_lines(&self) -> Vec<String> {
        std::mem::take(&mut self.lines.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A trace is a flat list of messages, so it needs none of the spans and filters that make tracing-subscriber large.
impl Subscriber for Trace {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event() && metadata.target() == TARGET
    }

    fn event(&self, event: &Event) {
        let mut line = String::new();
        event.record(&mut |_: &Field, message: &dyn fmt::Debug| {
            let _ = write!(line, "{message:?}");
        });
        self.lines.lock().unwrap_or_else(PoisonError::into_inner).push(line);
    }

    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
