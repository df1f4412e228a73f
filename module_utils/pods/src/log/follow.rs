//! Follows the log of one container, as often as it has to be opened.

use std::cell::{Cell, RefCell};

use anyhow::{Context, Result};
use cluster::LogParams;

use super::search::{Pattern, Search};
use super::{Log, Reader, unretrievable};
use crate::pod;

/// What is known of one container's log.
#[derive(Default)]
pub struct Trail {
    pub pod: String,
    pub container: Option<String>,
    pub search: RefCell<Search>,
    /// Whether it is being followed just now.
    pub is_open: Cell<bool>,
    /// Whether it was read to its end after its Pod had ended, so that no line can follow.
    pub is_whole: Cell<bool>,
    /// Why it could not be read when that was last tried.
    pub obstacle: RefCell<Option<String>>,
}

impl Trail {
    pub fn is_found(&self) -> bool {
        self.search.borrow().is_found
    }

    pub fn take_log(&self) -> Log {
        Log { pod: self.pod.clone(), container: self.container.clone(), bytes: self.search.take().log }
    }
}

/// Follows the logs of one task.
pub struct Follower<'a> {
    pub reader: &'a Reader<'a>,
    pub pattern: &'a Pattern,
    /// The size of all of them together.
    pub held: Cell<usize>,
}

impl Follower<'_> {
    /// Reads the log from its beginning, until a line matches or the container ends. A fault that may pass is no error.
    pub async fn follow(&self, trail: &Trail, pod_has_ended: bool) -> Result<()> {
        let outcome = self.read(trail).await;
        trail.is_open.set(false);
        trail.is_whole.set(pod_has_ended && outcome.is_ok());
        trail.obstacle.replace(outcome.as_ref().err().map(|error| error.root_cause().to_string()));
        match outcome {
            Err(error) if !error.downcast_ref().is_some_and(may_pass) => {
                Err(error).with_context(|| unretrievable(self.reader.namespace, &trail.pod))
            }
            _ => Ok(()),
        }
    }

    async fn read(&self, trail: &Trail) -> Result<()> {
        let Reader { cluster, namespace, params, .. } = self.reader;
        let params = LogParams { container: trail.container.clone(), follow: true, ..params.clone() };
        let mut stream = cluster.open_log(&pod::address(namespace, &trail.pod)?, &params).await?;
        let mut is_first = true;
        while let Some(piece) = stream.next(self.held.get()).await? {
            let mut search = trail.search.borrow_mut();
            let others = self.held.get() - search.log.len();
            // What an earlier run of the container printed is kept until this one has something to show.
            if std::mem::take(&mut is_first) {
                *search = Search::default();
            }
            search.add(&piece, self.pattern);
            self.held.set(others + search.log.len());
            if search.is_found {
                return Ok(());
            }
        }
        if !is_first {
            trail.search.borrow_mut().end(self.pattern);
        }
        Ok(())
    }
}

/// A 400 is the answer for a container that has not started.
fn may_pass(error: &cluster::Error) -> bool {
    error.is_transient() || error.is_not_found() || error.is(400)
}
