//! A kubeconfig's credential plugin. Where it is safe, it is run once for a playbook run and not once for each task.

mod cache_key;
mod clouds;
mod forks;
mod program;

use std::time::Duration;

use anyhow::Result;
use host::memo::{Memo, Place};
use jiff::Timestamp;
use manifest::text;
use serde_json::{Value, json};
use task::Task;

use super::credentials::{ClientCertificate, Credentials};
use super::pool::Pool;
use super::retry::Policy;
use crate::config::endpoint::Endpoint;

/// How long to wait for a memo that is only to be read. Whoever holds it for longer is running the plugin, and will
/// replace what it holds.
const TIME_TO_READ: Duration = Duration::from_millis(100);
/// A fork waits for one that is running the plugin for this much longer than the plugin may take.
const TIME_TO_REPORT: Duration = Duration::from_secs(2);

/// One task's use of the plugin.
#[derive(Default)]
pub struct Plugin {
    /// The entry of the run's cache that holds the credentials in use.
    cached: Option<CacheEntry>,
}

struct CacheEntry {
    place: Place,
    /// Tells this entry from a newer one in the same place.
    issued: Timestamp,
}

/// What the plugin printed, and when.
struct ExecCredential {
    status: Value,
    issued: Timestamp,
}

impl Plugin {
    /// Credentials from the run's cache, or else new ones. After a rejection, `rejected_at` says when the request was
    /// sent, and only those that the plugin has issued since then will do.
    pub async fn sign_in(
        &mut self,
        endpoint: &Endpoint,
        rejected_at: Option<Timestamp>,
        policy: Policy,
        task: &Task,
    ) -> Result<Credentials> {
        let wanted_at = rejected_at.unwrap_or_else(Timestamp::now);
        let run_plugin = program::run(endpoint, policy, task);
        let run = match &endpoint.playbook_run {
            Some(run) if endpoint.cache_credentials != Some(false) => run,
            Some(_) | None => return Ok(ExecCredential::new(run_plugin.await?).credentials()),
        };
        let command = program::command(endpoint);
        let variables = cache_key::variables_of(&command);
        let key = cache_key::of(endpoint, &command, &variables, run);
        let longest_wait = policy.timeout.saturating_add(TIME_TO_REPORT);
        let run_plugin = forks::run_unless_it_has_failed(run, &key, longest_wait, run_plugin);
        let uses_cache = endpoint.cache_credentials.unwrap_or_else(|| clouds::is_cacheable(&command, &variables));
        if !uses_cache {
            return Ok(ExecCredential::new(run_plugin.await?).credentials());
        }

        let place = Place::new(&run.folder, &key);
        // The memo stays locked while the plugin runs, so that forks which start together run it once.
        let memo = place.open(longest_wait).await;
        let is_usable =
            |cached: &ExecCredential| cached.is_valid() && (rejected_at.is_none() || cached.issued >= wanted_at);
        let credential = match memo.as_ref().and_then(ExecCredential::read).filter(is_usable) {
            Some(cached) => {
                task::trace!("{}: its credential is taken from the run's cache", program::title(endpoint));
                cached
            }
            None => {
                // If the plugin fails, no later task may take what this one has found unusable.
                if let Some(memo) = &memo {
                    memo.erase();
                }
                let open_connection = async {
                    Pool::open_ahead(endpoint, policy).await;
                    std::future::pending().await
                };
                // A cloud's plugin takes longer than a handshake. A server that is slower still must not hold it up.
                let new = ExecCredential::new(tokio::select! {
                    status = run_plugin => status?,
                    never = open_connection => never,
                });
                if let Some(memo) = &memo {
                    new.write(memo);
                }
                new
            }
        };
        drop(memo);
        self.cached = Some(CacheEntry { place, issued: credential.issued });
        Ok(Credentials { is_from_earlier_task: credential.issued < wanted_at, ..credential.credentials() })
    }

    /// Keeps later tasks from using the credential that this one has. A newer one stays.
    pub async fn evict_from_cache(&mut self) {
        if let Some(CacheEntry { place, issued }) = self.cached.take()
            && let Some(memo) = place.open(TIME_TO_READ).await
            && ExecCredential::read(&memo).is_some_and(|cached| cached.issued == issued)
        {
            memo.erase();
        }
    }
}

impl ExecCredential {
    fn new(status: Value) -> Self {
        Self { status, issued: Timestamp::now() }
    }

    fn read(memo: &Memo) -> Option<Self> {
        let mut cached: Value = serde_json::from_str(&memo.read()?).ok()?;
        Some(Self { issued: text(&cached["given"]).parse().ok()?, status: cached["status"].take() })
    }

    fn write(&self, memo: &Memo) {
        memo.write(&json!({"given": self.issued.to_string(), "status": self.status}).to_string());
    }

    fn expires(&self) -> Option<Timestamp> {
        text(&self.status["expirationTimestamp"]).parse().ok()
    }

    /// As in kubectl, a credential without an expiry is good until the server rejects it.
    fn is_valid(&self) -> bool {
        self.status["expirationTimestamp"].is_null() || self.expires().is_some_and(|end| end > Timestamp::now())
    }

    fn credentials(&self) -> Credentials {
        let mut credentials = Credentials::bearer(text(&self.status["token"]), self.expires());
        let chain = text(&self.status["clientCertificateData"]);
        if !chain.is_empty() {
            let key = text(&self.status["clientKeyData"]);
            credentials.certificate = Some(ClientCertificate { chain: chain.into(), key: key.into() });
        }
        credentials
    }
}
