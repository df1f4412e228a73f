//! Where refreshed OIDC tokens are kept: in the user's kubeconfig, as kubectl keeps them. One that cannot be written,
//! because it is inline, vaulted or read-only, has them kept for the playbook run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use host::file::{self, Mode, Owner};
use host::folder::{self, Lock};
use host::memo::{Memo, Place};
use manifest::Object;
use serde_json::Value;

use crate::config::endpoint::Endpoint;
use crate::config::kubeconfig;

/// Where an entry of `users` has its provider's configuration.
const CONFIG: [&str; 3] = ["user", "auth-provider", "config"];

/// The kubeconfig and the run's memo. Other tasks wait while it is open, so that no refresh token is used twice.
pub struct Store<'a> {
    file: Result<KubeconfigFile>,
    memo: Option<Memo<'a>>,
}

/// The run's memo for the tokens that succeed those of the kubeconfig.
pub fn place_in_run(endpoint: &Endpoint) -> Option<Place> {
    let run = endpoint.playbook_run.as_ref()?;
    let key = format!("oidc {}", endpoint.user.fields["auth-provider"]["config"]);
    Some(Place::new(&run.folder, &key))
}

impl<'a> Store<'a> {
    pub async fn open(endpoint: &Endpoint, place: Option<&'a Place>, timeout: Duration) -> Self {
        let memo = match place {
            Some(place) => place.open(timeout).await,
            None => None,
        };
        let file = match &endpoint.user.file {
            Some(path) => KubeconfigFile::open(path, &endpoint.user.name, timeout).await,
            None => Err(anyhow!("it is no file")),
        };
        Self { file, memo }
    }

    /// The provider's newest configuration. The memo has one only if the file could not take it.
    pub fn read(&mut self) -> Option<Value> {
        if let Some(in_memo) = self.memo.as_ref().and_then(Memo::read)
            && let Ok(config) = serde_json::from_str(&in_memo)
        {
            return Some(config);
        }
        let file = self.file.as_mut().ok()?;
        Some(file.provider().clone().into())
    }

    /// Stores the provider's `config`. An error means that it is lost once the run has ended.
    pub fn save(self, config: &Value) -> Result<()> {
        let saved = self.file.and_then(|file| file.save(config));
        match (&saved, &self.memo) {
            (Ok(()), Some(memo)) => memo.erase(),
            (Err(_), Some(memo)) => memo.write(&config.to_string()),
            (_, None) => {}
        }
        saved
    }
}

/// A kubeconfig that is locked for rewriting.
struct KubeconfigFile {
    path: PathBuf,
    document: Value,
    /// The index of the user in `users`.
    user: usize,
    _lock: Lock,
}

impl KubeconfigFile {
    async fn open(path: &Path, user: &str, timeout: Duration) -> Result<Self> {
        let path = file::follow_links(path)?;
        let lock = folder::lock(file::folder_of(&path), timeout).await?;
        let document = kubeconfig::parse(&path, &host::file::read(&path)?)?.unwrap_or_default();
        let user = manifest::items(&document["users"])
            .iter()
            .position(|entry| entry["name"] == user)
            .context("its user is gone")?;
        Ok(Self { path, document, user, _lock: lock })
    }

    fn provider(&mut self) -> &mut serde_json::Map<String, Value> {
        self.document["users"][self.user].mapping_at(&CONFIG)
    }

    fn save(mut self, config: &Value) -> Result<()> {
        *self.provider() = config.as_object().cloned().unwrap_or_default();
        file::replace(&self.path, manifest::to_yaml(&self.document).as_bytes(), Mode::AtMost(0o777), Owner::Kept)
    }
}
