//! Signing in again, as a caller of [`Cluster`] sees it.
#![cfg(test)]

mod common;

use cluster::{Cluster, Kubeconfig, Policy, Settings};
use common::{GET_WEB, web, web_at};
use fake_cluster::{Answer, FakeServer};
use futures::future::join_all;
use serde_json::json;
use task::{PlaybookRun, Task};
use tempfile::TempDir;

/// A credential plugin that prints `token-1`, `token-2` and so on, and fails once its folder has a file `broken`.
struct Plugin {
    folder: TempDir,
}

impl Plugin {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    fn settings(&self) -> Settings {
        let script = r#"cd "$0"; echo >>runs; [ -e broken ] && exit 1
            printf '{"status": {"token": "token-%d"}}' $(wc -l <runs)"#;
        let kubeconfig = json!({
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
            "clusters": [{"name": "c", "cluster": {"server": FakeServer::URL}}],
            "users": [{"name": "c", "user": {"exec": {"command": "sh", "args": ["-c", script, self.folder.path()]}}}],
        });
        Settings { kubeconfig: Some(Kubeconfig::Inline(kubeconfig)), ..Settings::default() }
    }

    async fn connect(&self, server: &FakeServer, task: &Task) -> Cluster {
        server.connect_with(&self.settings(), Policy::default(), task).await
    }

    /// Connects as a task that shares the plugin's credential with the other tasks of its run.
    async fn connect_in_run(&self, server: &FakeServer) -> Cluster {
        let folder = self.folder.path().to_owned();
        let run = PlaybookRun { playbook_folder: folder.clone(), folder, process: 1, task: "task".into(), fork: 1 };
        let settings = Settings { playbook_run: Some(run), cache_credentials: Some(true), ..self.settings() };
        server.connect_with(&settings, Policy::default(), &Task::default()).await
    }

    fn runs(&self) -> usize {
        std::fs::read(self.folder.path().join("runs")).unwrap().len()
    }
}

fn unauthorized() -> Answer {
    Answer::status(401, "Unauthorized", "Unauthorized")
}

fn tokens_sent(server: &FakeServer) -> Vec<String> {
    server.received().iter().map(|request| request.header("authorization").replace("Bearer ", "")).collect()
}

#[tokio::test]
async fn each_401_after_an_accepted_request_renews_the_credentials() {
    let plugin = Plugin::new();
    let server = FakeServer::default();
    server.on(GET_WEB, [unauthorized(), web_at("1"), unauthorized(), web_at("1")]);
    let cluster = plugin.connect(&server, &Task::default()).await;
    cluster.get_existing(&web()).await.unwrap();
    cluster.get_existing(&web()).await.unwrap();
    assert_eq!(tokens_sent(&server), ["token-1", "token-2", "token-2", "token-3"]);
}

#[tokio::test]
async fn a_401_for_new_credentials_is_final() {
    let plugin = Plugin::new();
    let server = FakeServer::default();
    server.otherwise(|_| unauthorized());
    let cluster = plugin.connect(&server, &Task::default()).await;
    for _ in 0..2 {
        assert!(cluster.get_existing(&web()).await.unwrap_err().is(401));
    }
    assert_eq!(tokens_sent(&server), ["token-1", "token-2", "token-2"]);
}

#[tokio::test]
async fn a_fixed_token_is_sent_once() {
    let server = FakeServer::default();
    server.on(GET_WEB, [unauthorized()]);
    let error = server.connect(&Task::default(), 5).await.get_existing(&web()).await.unwrap_err();
    assert_eq!(error.message, "Unauthorized (401 Unauthorized); the credentials are missing, wrong or expired");
    assert!(!error.may_have_applied);
}

#[tokio::test]
async fn requests_that_are_rejected_together_renew_once() {
    let plugin = Plugin::new();
    let server = FakeServer::default();
    server.otherwise(|request| match request.header("authorization") {
        "Bearer token-1" => unauthorized(),
        _ => web_at("1"),
    });
    let cluster = plugin.connect(&server, &Task::default()).await;
    let address = web();
    let reads = join_all((0..3).map(|_| cluster.get_existing(&address))).await;
    assert!(reads.iter().all(Result::is_ok));
    assert_eq!(tokens_sent(&server), ["token-1", "token-1", "token-1", "token-2", "token-2", "token-2"]);
    assert_eq!(plugin.runs(), 2);
}

#[tokio::test]
async fn a_renewal_that_fails_is_a_warning_beside_the_401() {
    let plugin = Plugin::new();
    let server = FakeServer::default();
    server.on(GET_WEB, [unauthorized()]);
    let task = Task::default();
    let cluster = plugin.connect(&server, &task).await;
    std::fs::write(plugin.folder.path().join("broken"), "").unwrap();
    assert!(cluster.get_existing(&web()).await.unwrap_err().is(401));
    assert!(task.warnings()[0].starts_with("The credentials were rejected, and no new ones could be had"));
}

#[tokio::test]
async fn a_403_renews_only_credentials_from_an_earlier_task() {
    let plugin = Plugin::new();
    let server = FakeServer::default();
    let forbidden = Answer::status(403, "Forbidden", "forbidden");
    server.on(GET_WEB, [web_at("1"), forbidden.clone(), forbidden.clone(), forbidden, web_at("1")]);
    plugin.connect_in_run(&server).await.get_existing(&web()).await.unwrap();

    let second_task = plugin.connect_in_run(&server).await;
    for _ in 0..2 {
        assert!(second_task.get_existing(&web()).await.unwrap_err().is_forbidden());
    }
    // A rejected credential has left the cache.
    plugin.connect_in_run(&server).await.get_existing(&web()).await.unwrap();
    assert_eq!(tokens_sent(&server), ["token-1", "token-1", "token-2", "token-2", "token-3"]);
}
