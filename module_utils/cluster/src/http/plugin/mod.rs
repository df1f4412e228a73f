//! A kubeconfig's credential plugin. Where it is safe, it is asked once for a playbook run and not once for each task.

mod clouds;
mod forks;
mod key;
mod program;

use std::time::Duration;

use anyhow::Result;
use host::memo::{Memo, Place};
use jiff::Timestamp;
use manifest::text;
use serde_json::{Value, json};
use task::Task;

use super::credentials::{ClientCertificate, Credentials};
use super::retry::Policy;
use crate::config::endpoint::Endpoint;

/// Whoever holds a memo for longer is asking the plugin, and will replace what it holds.
const TIME_TO_READ: Duration = Duration::from_millis(100);
/// A fork waits for one that is asking the plugin for this much longer than the plugin may take.
const TIME_TO_REPORT: Duration = Duration::from_secs(2);

/// One task's dealings with the plugin.
#[derive(Default)]
pub struct Plugin {
    /// Where the answer that is in use is kept for the run, and when the plugin gave it.
    kept: Option<(Place, Timestamp)>,
}

/// What the plugin printed, and when.
struct Answer {
    status: Value,
    given: Timestamp,
}

impl Plugin {
    /// Credentials that the run has kept, or else new ones. After a refusal, `refused_at` says when the request was
    /// sent, and only those that the plugin has given since then will do.
    pub async fn sign_in(
        &mut self,
        endpoint: &Endpoint,
        refused_at: Option<Timestamp>,
        policy: Policy,
        task: &Task,
    ) -> Result<Credentials> {
        let wanted_at = refused_at.unwrap_or_else(Timestamp::now);
        let run_plugin = program::run(endpoint, policy, task);
        let run = match &endpoint.playbook_run {
            Some(run) if endpoint.cache_credentials != Some(false) => run,
            Some(_) | None => return Ok(Answer::new(run_plugin.await?).credentials()),
        };
        let command = program::command(endpoint);
        let variables = key::variables_of(&command);
        let key = key::of(endpoint, &command, &variables, run);
        let longest_wait = policy.timeout.saturating_add(TIME_TO_REPORT);
        let run_plugin = forks::run_unless_it_has_failed(run, &key, longest_wait, run_plugin);
        if !endpoint.cache_credentials.unwrap_or_else(|| clouds::is_followed(&command, &variables)) {
            return Ok(Answer::new(run_plugin.await?).credentials());
        }

        let place = Place::new(&run.folder, &key);
        // It stays locked while the plugin runs, so that forks which start together ask once.
        let memo = place.open(longest_wait).await;
        let is_usable = |kept: &Answer| kept.is_in_date() && (refused_at.is_none() || kept.given >= wanted_at);
        let answer = match memo.as_ref().and_then(Answer::read).filter(is_usable) {
            Some(kept) => kept,
            None => {
                memo.iter().for_each(Memo::erase);
                let new = Answer::new(run_plugin.await?);
                memo.iter().for_each(|memo| new.write(memo));
                new
            }
        };
        drop(memo);
        self.kept = Some((place, answer.given));
        Ok(Credentials { is_from_earlier_task: answer.given < wanted_at, ..answer.credentials() })
    }

    /// Keeps later tasks from using the answer that this one has. A newer one stays.
    pub async fn forget(&mut self) {
        if let Some((place, given)) = self.kept.take()
            && let Some(memo) = place.open(TIME_TO_READ).await
            && Answer::read(&memo).is_some_and(|kept| kept.given == given)
        {
            memo.erase();
        }
    }
}

impl Answer {
    fn new(status: Value) -> Self {
        Self { status, given: Timestamp::now() }
    }

    fn read(memo: &Memo) -> Option<Self> {
        let mut kept: Value = serde_json::from_str(&memo.read()?).ok()?;
        Some(Self { given: text(&kept["given"]).parse().ok()?, status: kept["status"].take() })
    }

    fn write(&self, memo: &Memo) {
        memo.write(&json!({"given": self.given.to_string(), "status": self.status}).to_string());
    }

    fn expires(&self) -> Option<Timestamp> {
        text(&self.status["expirationTimestamp"]).parse().ok()
    }

    /// As in kubectl, one that names no end is good until it is refused.
    fn is_in_date(&self) -> bool {
        self.status["expirationTimestamp"].is_null() || self.expires().is_some_and(|end| end > Timestamp::now())
    }

    fn credentials(&self) -> Credentials {
        let [token, chain, key] =
            ["token", "clientCertificateData", "clientKeyData"].map(|field| text(&self.status[field]));
        Credentials {
            certificate: (!chain.is_empty()).then(|| ClientCertificate { chain: chain.into(), key: key.into() }),
            ..Credentials::bearer(token, self.expires())
        }
    }
}
