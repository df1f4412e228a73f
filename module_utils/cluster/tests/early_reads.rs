//! Early reads save round trips, and never change what a task sees.
#![cfg(test)]

mod common;

use cluster::{Address, Cluster, DryRun, FieldValidation, FirstRead, Preconditions, Write};
use common::{GET_WEB, PATCH_WEB, web, web_at};
use fake_cluster::{Answer, FakeServer};
use serde_json::{Value, json};
use task::Task;

const DISCOVER_EXAMPLE: &str = "GET /apis/example.test/v1";
const GET_WIDGET: &str = "GET /apis/example.test/v1/namespaces/shop/widgets/web";

fn first_read<'a>(api_version: &'a str, kind: &'a str, name: &'a str) -> FirstRead<'a> {
    FirstRead { api_version, kind, namespace: "shop", name, ..FirstRead::default() }
}

/// A cluster without retries that has read the object `web` of this kind early.
async fn after_early_read(server: &FakeServer, api_version: &str, kind: &str) -> Cluster {
    let cluster = server.connect(&Task::default(), 0).await;
    cluster.read_early(&[first_read(api_version, kind, "web")]).await;
    cluster
}

/// Resolves the kind and reads the object `web`, as a task does.
async fn read_as_task(cluster: &Cluster, api_version: &str, kind: &str) -> cluster::Result<Option<Value>> {
    let resource = cluster.resolve(api_version, kind).await?.unwrap();
    cluster.get(&Address::new(&resource, "shop", "web")?).await
}

async fn version_of_web(cluster: &Cluster) -> Value {
    cluster.get_existing(&web()).await.unwrap()["metadata"]["resourceVersion"].take()
}

fn discovery(kind: &str, plural: &str) -> Answer {
    let resource = json!({"kind": kind, "name": plural, "namespaced": true, "singularName": "", "verbs": ["get"]});
    Answer::ok(json!({"kind": "APIResourceList", "resources": [resource]}))
}

#[tokio::test]
async fn a_built_in_kind_takes_one_request_whether_or_not_the_object_exists() {
    for (answer, exists) in [(web_at("1"), true), (Answer::not_found("configmaps", "web"), false)] {
        let server = FakeServer::default();
        server.on(GET_WEB, [answer]);
        let cluster = after_early_read(&server, "v1", "ConfigMap").await;
        assert_eq!(read_as_task(&cluster, "v1", "ConfigMap").await.unwrap().is_some(), exists);
        assert_eq!(server.routes(), [GET_WEB]);
    }
}

#[tokio::test]
async fn a_404_that_names_no_object_confirms_no_kind() {
    let unknown_path = Answer::status(404, "NotFound", "the server could not find the requested resource");
    for answer in [unknown_path, Answer::text(404, "404 page not found")] {
        let server = FakeServer::default();
        server.on(GET_WEB, [answer]).on("GET /api/v1", [discovery("Secret", "secrets")]);
        let cluster = after_early_read(&server, "v1", "ConfigMap").await;
        assert!(cluster.resolve_in("v1", "ConfigMap").await.unwrap().is_none());
    }
}

#[tokio::test]
async fn an_early_answer_is_given_out_once() {
    let server = FakeServer::default();
    server.on(GET_WEB, [web_at("1"), web_at("2")]);
    let cluster = after_early_read(&server, "v1", "ConfigMap").await;
    assert_eq!(version_of_web(&cluster).await, "1");
    assert_eq!(version_of_web(&cluster).await, "2");
}

#[tokio::test]
async fn no_early_answer_outlives_a_write() {
    let server = FakeServer::default();
    server.on(GET_WEB, [web_at("1"), web_at("2")]).on(PATCH_WEB, [web_at("2")]);
    let cluster = after_early_read(&server, "v1", "ConfigMap").await;
    let patch = Write::MergePatch(json!({}));
    cluster.write(&web(), patch, &Preconditions::default(), DryRun::None, FieldValidation::Warn).await.unwrap();
    assert_eq!(version_of_web(&cluster).await, "2");
}

#[tokio::test]
async fn a_custom_kind_is_read_beside_its_discovery() {
    let server = FakeServer::default();
    server
        .on(DISCOVER_EXAMPLE, [discovery("Widget", "widgets")])
        .on(GET_WIDGET, [Answer::ok(json!({"kind": "Widget"}))]);
    let cluster = after_early_read(&server, "example.test/v1", "Widget").await;
    assert_eq!(server.routes(), [DISCOVER_EXAMPLE, GET_WIDGET]);
    assert!(read_as_task(&cluster, "example.test/v1", "Widget").await.unwrap().is_some());
    assert_eq!(server.received().len(), 2);
}

#[tokio::test]
async fn a_wrong_guess_at_a_plural_is_never_acted_on() {
    let server = FakeServer::default();
    server.on(DISCOVER_EXAMPLE, [discovery("Widget", "widgetry")]);
    server.on(GET_WIDGET, [Answer::not_found("widgets", "web")]);
    server.on("GET /apis/example.test/v1/namespaces/shop/widgetry/web", [Answer::ok(json!({"kind": "Widget"}))]);
    let cluster = after_early_read(&server, "example.test/v1", "Widget").await;
    assert!(read_as_task(&cluster, "example.test/v1", "Widget").await.unwrap().is_some());
}

#[tokio::test]
async fn a_guess_that_fails_is_not_retried_and_fails_no_task() {
    let server = FakeServer::default();
    server.on(DISCOVER_EXAMPLE, [discovery("Widget", "widgets")]);
    server.on(GET_WIDGET, [Answer::Lost, Answer::ok(json!({"kind": "Widget"}))]);
    let cluster = server.connect(&Task::default(), 5).await;
    cluster.read_early(&[first_read("example.test/v1", "Widget", "web")]).await;
    assert_eq!(server.received().len(), 2);
    assert!(read_as_task(&cluster, "example.test/v1", "Widget").await.unwrap().is_some());
}

#[tokio::test]
async fn a_server_that_is_down_is_waited_for_once() {
    let server = FakeServer::default();
    server.on(GET_WEB, [Answer::NeverSent]);
    let cluster = after_early_read(&server, "v1", "ConfigMap").await;
    let error = read_as_task(&cluster, "v1", "ConfigMap").await.unwrap_err();
    assert!(error.message.starts_with("cannot connect to https://cluster.test"), "{error}");
    assert_eq!(server.routes(), [GET_WEB]);
}

#[tokio::test]
async fn of_many_reads_the_first_of_each_kind_is_sent() {
    let server = FakeServer::default();
    server.otherwise(|_| web_at("1"));
    let names: Vec<_> = (0..9).map(|number| format!("web-{number}")).collect();
    let mut reads: Vec<_> = names.iter().map(|name| first_read("v1", "ConfigMap", name)).collect();
    reads.push(first_read("v1", "Secret", "key"));
    server.connect(&Task::default(), 0).await.read_early(&reads).await;
    assert_eq!(server.routes(), [&format!("{GET_WEB}-0"), "GET /api/v1/namespaces/shop/secrets/key"]);
}
