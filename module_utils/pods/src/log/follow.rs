//! Follows the logs of one Pod, as often as each has to be opened.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Result};
use cluster::LogParams;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::followed::{FollowedLog, FollowedPod};
use super::search::{Pattern, Search};
use super::{LogReader, log_error_context};
use crate::pod;

/// The most logs that are followed at a time, since each takes a connection. Other Pods get their turn once these have
/// shown their line.
const MAX_OPEN_LOGS: usize = 100;
/// The pause before a log is opened again. It doubles each time, until the container restarts.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(2);

/// Follows the logs of one task.
pub struct Follower<'a> {
    reader: &'a LogReader<'a>,
    pattern: &'a Pattern,
    /// The size of all logs together, which is limited.
    total_bytes: Cell<usize>,
    connections: Semaphore,
}

impl<'a> Follower<'a> {
    pub fn new(reader: &'a LogReader<'a>, pattern: &'a Pattern) -> Self {
        Self { reader, pattern, total_bytes: Cell::new(0), connections: Semaphore::new(MAX_OPEN_LOGS) }
    }

    /// Ends once any container has the line, or the Pod has ended and no line can follow.
    pub async fn follow(&self, followed: &FollowedPod) -> Result<()> {
        followed.wait_until(|| followed.has_started() || followed.has_ended()).await;
        // A Pod takes its connections all at once. Otherwise sidecars that never print the line might take them all.
        let needed = followed.logs.len().min(MAX_OPEN_LOGS);
        let _connections = self.connections.acquire_many(needed.try_into()?).await?;
        let mut open: FuturesUnordered<_> = followed.logs.iter().map(|log| self.follow_one(followed, log)).collect();
        while let Some(outcome) = open.next().await {
            outcome.with_context(|| log_error_context(self.reader.namespace, &followed.name()))?;
            if followed.is_found() {
                break;
            }
        }
        Ok(())
    }

    /// Follows the log of one container, through restarts and retryable errors.
    async fn follow_one(&self, followed: &FollowedPod, log: &FollowedLog) -> Result<()> {
        let mut pause = FIRST_PAUSE;
        loop {
            let progress = followed.progress(log);
            let outcome = if progress.has_log() { self.read(followed, log).await } else { Ok(()) };
            log.last_error.replace(outcome.as_ref().err().map(|error| error.root_cause().to_string()));
            let next_progress = followed.wait_until(|| followed.progress(log) != progress);
            match outcome {
                Ok(()) if log.search.borrow().is_found || progress.pod_has_ended => return Ok(()),
                // The log cannot grow until the container starts again.
                Ok(()) if !progress.is_running => {
                    next_progress.await;
                    continue;
                }
                // Either the container has ended, or the log was cut while it runs on.
                Ok(()) => {}
                Err(error) => match error.downcast_ref() {
                    Some(cause) if is_retryable(cause) => sleep(cause.retry_after).await,
                    _ => return Err(error),
                },
            }
            let has_progressed = timeout(pause, next_progress).await.is_ok();
            pause = if has_progressed { FIRST_PAUSE } else { MAX_PAUSE.min(pause * 2) };
        }
    }

    /// Reads the log from its beginning, until a line matches or the container ends.
    async fn read(&self, followed: &FollowedPod, log: &FollowedLog) -> Result<()> {
        let LogReader { cluster, namespace, params, .. } = self.reader;
        let params = LogParams { container: log.container.clone(), follow: true, ..params.clone() };
        let mut stream = cluster.open_log(&pod::address(namespace, &followed.name())?, &params).await?;
        log.last_error.replace(None);
        let mut is_first = true;
        while let Some(piece) = stream.next(self.total_bytes.get()).await? {
            let mut search = log.search.borrow_mut();
            let other_bytes = self.total_bytes.get() - search.log.len();
            // What an earlier run of the container printed is kept until this one has something to show.
            if std::mem::take(&mut is_first) {
                *search = Search::default();
            }
            search.add(&piece, self.pattern);
            self.total_bytes.set(other_bytes + search.log.len());
            if search.is_found {
                return Ok(());
            }
        }
        if !is_first {
            log.search.borrow_mut().end(self.pattern);
        }
        Ok(())
    }
}

/// Whether to open the log again after `error`. A 400 is the answer for a container that has not started.
fn is_retryable(error: &cluster::Error) -> bool {
    error.is_transient() || error.is_not_found() || error.is(400)
}
