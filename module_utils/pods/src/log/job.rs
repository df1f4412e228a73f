//! Keeps the log of a Job while it runs.
//!
//! Afterwards may be too late: a Pod is deleted when its Job passes its deadline or its limit of restarts, and a Job
//! with `ttlSecondsAfterFinished: 0` goes as soon as it has ended.

use std::cell::RefCell;
use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result};
use cluster::{Address, Cluster, LogParams, Query, WaitLimits, WatchUpdate};
use manifest::Object;
use manifest::selector::Selector;
use plan::pod_problem::PodProblem;
use plan::typed::Pod;
use serde_json::Value;
use task::Task;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::attempt::Attempt;
use crate::choice::PodSelector;
use crate::owner::is_owned_by_reference;
use crate::{pod, secrets};

/// The pause between polls, for an account that may not watch Pods.
const POLL: Duration = Duration::from_secs(1);
/// The Job's own wait has the deadline.
const NO_DEADLINE: Duration = Duration::from_secs(u32::MAX as u64);
const LONGEST_LINE_SHOWN: usize = 300;

/// What the container that decided a Job has printed, and how it ended.
pub struct JobOutput {
    /// The Pod's name.
    pub pod: String,
    /// The container's exit code; `None` if it was not seen to end.
    pub exit_code: Option<i32>,
    /// The container's log.
    pub log: Vec<u8>,
    /// Whether the secrets that the log may hold have been concealed. That is tried only where it would be printed.
    pub is_masked: bool,
}

/// The log of one attempt.
struct Recording {
    attempt: Attempt,
    bytes: Vec<u8>,
    /// Whether it was read after the container's end.
    is_whole: bool,
}

/// Follows the Pods of one Job.
pub struct JobLog<'a> {
    cluster: &'a Cluster,
    job: &'a Value,
    /// The container that the task names.
    container: Option<&'a str>,
    task: &'a Task,
    /// By the name of each Pod that has started, also one that is gone, its attempt as last seen.
    attempts: RefCell<HashMap<String, Attempt>>,
    has_news: Notify,
    recording: RefCell<Option<Recording>>,
}

impl<'a> JobLog<'a> {
    /// The log of `job`, as the server has stored it. Without `container`, a Pod's default or first one counts.
    pub fn new(cluster: &'a Cluster, job: &'a Value, container: Option<&'a str>, task: &'a Task) -> Self {
        let has_news = Notify::new();
        Self { cluster, job, container, task, attempts: RefCell::default(), has_news, recording: RefCell::default() }
    }

    /// Keeps the log of the newest attempt, and shows its latest line. The caller ends this when the Job has ended.
    pub async fn record(&self) -> Infallible {
        // What keeps the Pods from view is reported by `output`, which then lists them once more.
        let (_, never) = tokio::join!(self.watch_pods(), self.record_each_attempt());
        never
    }

    /// The output of the newest attempt that ended as the Job has. A log that cannot be read whole gets a warning.
    pub async fn output(&self, has_succeeded: bool) -> Option<JobOutput> {
        let fits = |attempt: &Attempt| attempt.exit_code.is_some_and(|code| (code == 0) == has_succeeded);
        if !self.attempts.borrow().values().any(fits)
            && let Err(error) = self.list_pods().await
        {
            self.task
                .warn(format!("{}: its log is left out, since its Pods cannot be listed: {error:#}", self.job.id()));
        }
        let attempt = self.newest(&fits).or_else(|| self.newest(&|_| true))?;
        let is_whole = |recording: &Recording| recording.is_whole && recording.attempt.is_same_run(&attempt);
        let needs_reading = !self.recording.borrow().as_ref().is_some_and(is_whole);
        if needs_reading && let Err(error) = self.read_whole(&attempt).await {
            self.task.warn(format!("{}: its log may lack lines, since it cannot be read: {error:#}", attempt.pod.id()));
        }
        let recording = self.recording.take().filter(|recording| recording.attempt.is_same_run(&attempt));
        let log = recording.map(|recording| recording.bytes).unwrap_or_default();
        // After a failure or under -v, Ansible prints the log although nobody has asked to see it.
        let is_printed = !has_succeeded || self.task.is_verbose;
        let is_masked = is_printed && self.conceal_secrets_of(&attempt).await;
        if is_masked {
            secrets::conceal_tokens_in(&String::from_utf8_lossy(&log), self.task);
        }
        Some(JobOutput { pod: attempt.pod.name().into(), exit_code: attempt.exit_code, log, is_masked })
    }

    fn pods(&self) -> Result<Query> {
        let selector = Selector::of_pods_of(self.job)?.context("it has no selector")?;
        PodSelector { selector, owner: None }.query(self.job.namespace())
    }

    async fn list_pods(&self) -> Result<()> {
        self.cluster.read(&self.pods()?).await?.iter().for_each(|object| self.note(object));
        Ok(())
    }

    async fn watch_pods(&self) -> Result<()> {
        let note_all = |listed: &[Value], update: WatchUpdate| {
            match update {
                WatchUpdate::Listed => listed.iter().for_each(|object| self.note(object)),
                WatchUpdate::Changed(object) | WatchUpdate::Deleted(object) => self.note(object),
            }
            false
        };
        let limits = WaitLimits { deadline: Instant::now() + NO_DEADLINE, poll: POLL };
        self.cluster.follow_updates(&self.pods()?, limits, &note_all).await?;
        Ok(())
    }

    /// Takes note of a Pod that the Job's selector matches.
    fn note(&self, object: &Value) {
        let Some(pod) = Pod::parse(object).ok().filter(|_| is_owned_by_reference(object, self.job)) else { return };
        let default = pod::default_or_first_container(&pod, self.task).ok().flatten();
        let main = self.container.or(default).unwrap_or_default();
        if let Some(attempt) = Attempt::of(&pod, object, main) {
            self.attempts.borrow_mut().insert(pod.name, attempt);
            self.has_news.notify_one();
        } else if let Some(problem) = PodProblem::from_pod(&pod) {
            self.task.progress(|| format!("{}: {}", self.job.id(), problem.summary()));
        }
    }

    fn newest(&self, is_wanted: &dyn Fn(&Attempt) -> bool) -> Option<Attempt> {
        let attempts = self.attempts.borrow();
        attempts.values().filter(|attempt| is_wanted(attempt)).max_by_key(|attempt| attempt.age()).cloned()
    }

    /// The newest attempt, as soon as that is another than `last`, or has ended since.
    async fn next_attempt(&self, last: Option<&Attempt>) -> Attempt {
        loop {
            if let Some(newest) = self.newest(&|_| true)
                && last.is_none_or(|last| !last.is_same_run(&newest) || last.exit_code != newest.exit_code)
            {
                return newest;
            }
            self.has_news.notified().await;
        }
    }

    /// A fault here leaves the recording as it is, and `output` tries once more.
    async fn record_each_attempt(&self) -> Infallible {
        let mut attempt = self.next_attempt(None).await;
        loop {
            if attempt.exit_code.is_some() {
                // The Job's own end comes a second or so later, so this keeps the read out of the task's time.
                let _ = self.read_whole(&attempt).await;
            } else {
                tokio::select! {
                    _ = self.stream(&attempt) => {}
                    _ = self.next_attempt(Some(&attempt)) => {}
                }
            }
            attempt = self.next_attempt(Some(&attempt)).await;
        }
    }

    async fn read_whole(&self, attempt: &Attempt) -> Result<()> {
        let (pod, params) = request_for(attempt, false)?;
        let bytes = self.cluster.log(&pod, &params).await?;
        // For a container that it has removed, the kubelet succeeds and sends its complaint as the log.
        anyhow::ensure!(!bytes.starts_with(b"unable to retrieve container logs"), "its container is gone");
        self.recording.replace(Some(Recording {
            attempt: attempt.clone(),
            bytes,
            is_whole: attempt.exit_code.is_some(),
        }));
        Ok(())
    }

    async fn stream(&self, attempt: &Attempt) -> Result<()> {
        let may_show = self.task.has_live_reader() && self.conceal_secrets_of(attempt).await;
        self.task.progress(|| format!("{}: {} is running", self.job.id(), attempt.pod.id()));
        let (pod, params) = request_for(attempt, true)?;
        let mut stream = self.cluster.open_log(&pod, &params).await?;
        self.recording.replace(Some(Recording { attempt: attempt.clone(), bytes: Vec::new(), is_whole: false }));
        let mut length = 0;
        while let Some(piece) = stream.next(length).await? {
            length += piece.len();
            if let Some(Recording { bytes, .. }) = &mut *self.recording.borrow_mut() {
                bytes.extend_from_slice(&piece);
                if may_show && piece.contains(&b'\n') {
                    self.show_last_line(bytes);
                }
            }
        }
        Ok(())
    }

    /// Shows the last line of `log` that is whole. A part of a line may end in a part of a secret.
    fn show_last_line(&self, log: &[u8]) {
        let mut whole_lines = log.rsplit(|byte| *byte == b'\n').skip(1);
        let Some(line) = whole_lines.find(|line| !line.trim_ascii().is_empty()) else { return };
        let line = String::from_utf8_lossy(line.trim_ascii());
        secrets::conceal_tokens_in(&line, self.task);
        let shown: String = self.task.redact(&line).chars().take(LONGEST_LINE_SHOWN).collect();
        self.task.progress(|| format!("{}: {shown}", self.job.id()));
    }

    /// Conceals the values of the Secrets that the attempt's Pod sees. `false` if one cannot be read.
    async fn conceal_secrets_of(&self, attempt: &Attempt) -> bool {
        secrets::conceal(self.cluster, &[&attempt.pod], self.task).await.is_ok()
    }
}

fn request_for(attempt: &Attempt, follow: bool) -> Result<(Address, LogParams)> {
    let params = LogParams { container: Some(attempt.container.clone()), follow, ..LogParams::default() };
    Ok((pod::address(attempt.pod.namespace(), attempt.pod.name())?, params))
}
