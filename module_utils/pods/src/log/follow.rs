//! Follows the logs of one Pod, as often as each has to be opened.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Result};
use cluster::LogParams;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::search::{Pattern, Search};
use super::watched::{Trail, Watched};
use super::{Reader, unretrievable};
use crate::pod;

/// Each takes a connection. Other Pods get their turn once these have shown their line.
const MOST_OPEN: usize = 100;
/// Before a log is opened again. It doubles each time, until the container restarts.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Follows the logs of one task.
pub struct Follower<'a> {
    reader: &'a Reader<'a>,
    pattern: &'a Pattern,
    /// The size of all of them together.
    held: Cell<usize>,
    connections: Semaphore,
}

impl<'a> Follower<'a> {
    pub fn new(reader: &'a Reader<'a>, pattern: &'a Pattern) -> Self {
        Self { reader, pattern, held: Cell::new(0), connections: Semaphore::new(MOST_OPEN) }
    }

    /// Ends once any container has the line, or the Pod has ended and no line can follow.
    pub async fn follow(&self, watched: &Watched) -> Result<()> {
        watched.until(|| watched.has_started() || watched.has_ended()).await;
        // All at once, or sidecars that never print the line might take them all.
        let needed = watched.trails.len().min(MOST_OPEN);
        let _connections = self.connections.acquire_many(needed.try_into()?).await?;
        let mut open: FuturesUnordered<_> =
            watched.trails.iter().map(|trail| self.follow_one(watched, trail)).collect();
        while let Some(followed) = open.next().await {
            followed.with_context(|| unretrievable(self.reader.namespace, &watched.name()))?;
            if watched.is_found() {
                break;
            }
        }
        Ok(())
    }

    /// A fault that may pass is no error.
    async fn follow_one(&self, watched: &Watched, trail: &Trail) -> Result<()> {
        let mut pause = FIRST_PAUSE;
        loop {
            let stage = watched.stage(trail);
            let outcome = if stage.has_log() { self.read(watched, trail).await } else { Ok(()) };
            trail.obstacle.replace(outcome.as_ref().err().map(|error| error.root_cause().to_string()));
            let next_stage = watched.until(|| watched.stage(trail) != stage);
            match outcome {
                Ok(()) if trail.search.borrow().is_found || stage.pod_has_ended => return Ok(()),
                Ok(()) if !stage.is_running => {
                    next_stage.await;
                    continue;
                }
                // Either the container has ended, or the log was cut while it runs on.
                Ok(()) => {}
                Err(error) => match error.downcast_ref() {
                    Some(fault) if may_pass(fault) => sleep(fault.retry_after).await,
                    _ => return Err(error),
                },
            }
            let has_moved_on = timeout(pause, next_stage).await.is_ok();
            pause = if has_moved_on { FIRST_PAUSE } else { LONGEST_PAUSE.min(pause * 2) };
        }
    }

    /// Reads the log from its beginning, until a line matches or the container ends.
    async fn read(&self, watched: &Watched, trail: &Trail) -> Result<()> {
        let Reader { cluster, namespace, params, .. } = self.reader;
        let params = LogParams { container: trail.container.clone(), follow: true, ..params.clone() };
        let mut stream = cluster.open_log(&pod::address(namespace, &watched.name())?, &params).await?;
        trail.obstacle.replace(None);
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
