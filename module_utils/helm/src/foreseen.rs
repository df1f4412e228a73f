//! The repositories, the registry logins and the pulled charts that earlier tasks in check mode would have left on this
//! machine.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use task::Task;

use crate::chart::ChartRef;
use crate::login::Login;
use crate::pull::ChartId;
use crate::repository::Repository;

/// What would have become of a repository in helm's list.
#[derive(Deserialize, Serialize)]
struct ForeseenRepository {
    /// The URL that the list really had under the name. If it has another now, a task has written it for real.
    stored_url: Option<String>,
    /// The repository; `None` if it would be removed.
    repository: Option<Repository>,
}

fn repository_key(list: &Path, name: &str) -> String {
    format!("repository {} {name}", list.display())
}

/// Notes that the repository `name`, which the file `list` has as `stored`, would be `after`.
pub fn remember_repository(
    task: &Task,
    list: &Path,
    name: &str,
    stored: Option<&Repository>,
    after: Option<&Repository>,
) {
    let stored_url = stored.map(|stored| stored.url.clone());
    task.foresee(repository_key(list, name), &ForeseenRepository { stored_url, repository: after.cloned() });
}

/// The repository `name` as earlier tasks would have left it; `Some(None)` if they would have removed it.
pub fn repository(task: &Task, list: &Path, name: &str, stored: Option<&Repository>) -> Option<Option<Repository>> {
    let ForeseenRepository { stored_url, repository } = task.foreseen(&repository_key(list, name))?;
    if let Some(login) = repository.as_ref().and_then(|repository| repository.login.as_ref()) {
        login.conceal(task);
    }
    if stored_url.as_ref() == stored.map(|stored| &stored.url) { Some(repository) } else { None }
}

/// Whether an earlier task would have changed the file `list`.
pub fn has_repositories(task: &Task, list: &Path) -> bool {
    !task.foreseen_keys(&repository_key(list, "")).is_empty()
}

/// Notes the login that helm would have for `registry`, or that it would have none.
pub fn remember_login(task: &Task, registry: &str, login: Option<&Login>) {
    task.foresee(format!("registry {registry}"), &login);
}

/// The login for `registry` as earlier tasks would have left it; `Some(None)` if they would have removed it.
pub fn login(task: &Task, registry: &str) -> Option<Option<Login>> {
    let login: Option<Login> = task.foreseen(&format!("registry {registry}"))?;
    if let Some(login) = &login {
        login.conceal(task);
    }
    Some(login)
}

/// A chart that would have been pulled to some path.
#[derive(Deserialize, Serialize)]
struct ForeseenChart {
    /// The version of the chart that was really there. If there is another now, a task has pulled it for real.
    stored_version: Option<String>,
    source: ChartRef,
}

fn chart_key(path: &Path) -> Option<String> {
    // By its components, a path is the same with a final slash and without.
    let path: PathBuf = std::path::absolute(path).ok()?.components().collect();
    Some(format!("chart {}", path.display()))
}

/// Notes that the chart from `source` would be at `path`.
pub fn remember_chart(task: &Task, path: &Path, source: ChartRef) {
    if let Some(key) = chart_key(path) {
        task.foresee(key, &ForeseenChart { stored_version: ChartId::read(path).map(|chart| chart.version), source });
    }
}

impl ChartRef {
    /// This chart, or if it names a path to which an earlier task would have pulled a chart, the source of that.
    pub fn or_foreseen(self, task: &Task) -> Self {
        let path = Path::new(&self.reference);
        let foreseen: Option<ForeseenChart> = chart_key(path).and_then(|key| task.foreseen(&key));
        match foreseen {
            Some(ForeseenChart { stored_version, source })
                if stored_version == ChartId::read(path).map(|chart| chart.version) =>
            {
                if let Some(login) = &source.download.login {
                    login.conceal(task);
                }
                source
            }
            Some(_) | None => self,
        }
    }
}
