//! The lines that `-vvv` shows of a connection and its requests.
#![cfg(test)]

mod common;

use std::time::Duration;

use cluster::{Endpoint, Exec, Kubeconfig, Policy, Query, Selectors, Settings};
use common::{GET_WEB, web, web_at};
use fake_cluster::{Answer, FakeServer};
use serde_json::{Value, json};
use task::{Invocation, Task};
use tokio::sync::{Mutex, MutexGuard};

const SECRET: &str = "walnut/harbour";

/// A task at `-vvv`, and its turn: tracing keeps for the whole process whether a line has a listener.
async fn verbose_task() -> (Task, MutexGuard<'static, ()>) {
    static TURN: Mutex<()> = Mutex::const_new(());
    (Task::new(Invocation { verbosity: 3, ..Invocation::default() }), TURN.lock().await)
}

/// The new lines of the trace, with each time as `N ms`.
fn timeless_trace(task: &Task) -> Vec<String> {
    let timeless = |line: &String| match line.split_once(" ms") {
        Some((before, after)) => format!("{}N ms{after}", before.trim_end_matches(char::is_numeric)),
        None => line.clone(),
    };
    task.take_trace().iter().map(timeless).collect()
}

fn with_user(user: Value) -> Settings {
    let kubeconfig = json!({
        "current-context": "shop",
        "contexts": [{"name": "shop", "context": {"cluster": "prod", "user": "ann"}}],
        "clusters": [{"name": "prod", "cluster": {"server": FakeServer::URL}}],
        "users": [{"name": "ann", "user": user}],
    });
    // The machine that runs the tests may have a proxy of its own.
    Settings { kubeconfig: Some(Kubeconfig::Inline(kubeconfig)), no_proxy: Some("*".into()), ..Settings::default() }
}

#[tokio::test]
async fn each_kind_of_credential_is_named_with_its_kubeconfig_user() {
    let (task, _turn) = verbose_task().await;
    let _recording = task.record_trace();
    let kubeconfig = "an inline kubeconfig (the option kubeconfig)";
    for (user, kind) in [
        (json!({"token": SECRET}), "token"),
        (json!({"tokenFile": "/token"}), "token file"),
        (json!({"username": SECRET, "password": SECRET}), "username and password"),
        (json!({"client-certificate-data": SECRET}), "client certificate"),
        (json!({"exec": {"command": "aws", "args": [SECRET]}}), "credential plugin aws"),
        (json!({"auth-provider": {"name": "oidc", "config": {"id-token": SECRET}}}), "auth-provider oidc"),
    ] {
        Endpoint::resolve(&with_user(user), &task).unwrap();
        let cluster = format!("the cluster prod in {kubeconfig}, by the context shop (current-context)");
        let expected = [
            format!("Cluster: https://cluster.test, from {cluster}"),
            format!("Identity: {kind}, from the user ann in {kubeconfig}"),
        ];
        assert_eq!(task.take_trace(), expected);
    }
}

#[tokio::test]
async fn options_and_variables_are_named_and_their_logins_are_not() {
    let (task, _turn) = verbose_task().await;
    let _recording = task.record_trace();
    task.note_variable("api_key", "K8S_AUTH_API_KEY");
    let settings = Settings {
        host: Some("https://me:word@cluster.test/k8s".into()),
        proxy: Some("http://me:word@proxy.test:3128".into()),
        no_proxy: None,
        impersonate_user: Some("bob".into()),
        impersonate_groups: vec!["one".into(), "two".into()],
        ..FakeServer::settings()
    };
    Endpoint::resolve(&settings, &task).unwrap();
    let expected = [
        "Cluster: https://cluster.test/k8s, from the option host",
        "Proxy: http://proxy.test:3128, from the option proxy",
        "Identity: token, from the variable K8S_AUTH_API_KEY",
        "Impersonation: user bob, from the option impersonate_user; groups one, two, from the option \
         impersonate_groups",
    ];
    assert_eq!(task.take_trace(), expected);
}

#[tokio::test]
async fn each_attempt_has_a_line_however_it_ends() {
    let (task, _turn) = verbose_task().await;
    let _recording = task.record_trace();
    let server = FakeServer::default();
    server.on(GET_WEB, [Answer::Lost, Answer::Silence, Answer::text(503, SECRET), web_at("1")]);
    let policy = Policy { timeout: Duration::from_millis(500), retries: 3 };
    let cluster = server.connect_with(&with_user(json!({})), policy, &task).await;
    assert_eq!(task.take_trace()[1], "Identity: anonymous");
    cluster.get_existing(&web()).await.unwrap();
    let endings = [
        "failed N ms: the connection to https://cluster.test was lost: connection reset by peer",
        "unanswered N ms",
        "503 N ms",
        "200 N ms",
    ];
    assert_eq!(timeless_trace(&task), endings.map(|ending| format!("{GET_WEB} {ending}")));
}

#[tokio::test]
async fn a_query_shows_no_command_and_no_secret() {
    let (task, _turn) = verbose_task().await;
    let _recording = task.record_trace();
    let server = FakeServer::default();
    server.otherwise(|_| Answer::not_found("pods", "web"));
    let cluster = server.connect(&task, 0).await;
    task.take_trace();

    let pod = cluster::Address::new(&cluster::Resource::pods(), "shop", "web").unwrap();
    let exec = Exec { pod: &pod, container: Some("app"), argv: &["login", SECRET], stdin: None };
    assert!(cluster.exec(exec).await.is_err());
    assert_eq!(timeless_trace(&task), ["GET /api/v1/namespaces/shop/pods/web/exec?container=app 404 N ms"]);

    task.conceal(SECRET);
    let selectors = Selectors { labels: Some(format!("key={SECRET}")), fields: None };
    assert!(cluster.read(&Query::Matching(pod.collection().clone(), selectors)).await.is_err());
    assert_eq!(
        timeless_trace(&task),
        ["GET /api/v1/namespaces/shop/pods?labelSelector=key=********&limit=500 404 N ms"]
    );
}
