//! Retries, their bound and `may_have_applied`, as a caller of [`Cluster`](cluster::Cluster) sees them.
#![cfg(test)]

mod common;

use std::time::{Duration, Instant};

use cluster::{DryRun, Error, FieldValidation, Policy, Preconditions, Selectors, Write};
use common::{GET_WEB, PATCH_WEB, web, web_at};
use fake_cluster::{Answer, FakeServer};
use serde_json::json;
use task::Task;

fn too_many_requests() -> Answer {
    Answer::status(429, "TooManyRequests", "slow down")
}

/// The error of `write` with two retries, which must have used up `answers` exactly.
async fn failed_write(write: Write, answers: &[Answer]) -> Error {
    let server = FakeServer::default();
    server.on(PATCH_WEB, answers.to_vec());
    let policy = Policy { timeout: Duration::from_millis(500), retries: 2 };
    let cluster = server.connect_with(&FakeServer::settings(), policy, &Task::default()).await;
    let written = cluster.write(&web(), write, &Preconditions::default(), DryRun::None, FieldValidation::Warn).await;
    assert_eq!(server.received().len(), answers.len());
    written.err().unwrap()
}

#[tokio::test]
async fn a_read_outlasts_each_transient_fault() {
    for fault in [Answer::NeverSent, Answer::Lost, Answer::text(502, "Bad Gateway"), Answer::text(200, r#"{"cut"#)] {
        let server = FakeServer::default();
        server.on(GET_WEB, [fault, web_at("1")]);
        server.connect(&Task::default(), 1).await.get_existing(&web()).await.unwrap();
    }
}

#[tokio::test]
async fn an_error_says_whether_any_attempt_may_have_been_applied() {
    let conflict = Answer::status(409, "Conflict", "modified");
    for (answers, may_have_applied) in [
        (vec![Answer::NeverSent; 3], false),
        (vec![too_many_requests(); 3], false),
        (vec![conflict.clone()], false),
        (vec![Answer::status(500, "", "failed to create typed patch object: bad")], false),
        (vec![Answer::Lost, Answer::NeverSent, Answer::NeverSent], true),
        (vec![Answer::text(504, "Gateway Timeout"), conflict.clone()], true),
        (vec![Answer::text(200, "<html>"), conflict], true),
        (vec![Answer::Silence; 2], true),
    ] {
        let error = failed_write(Write::MergePatch(json!({})), &answers).await;
        assert_eq!(error.may_have_applied, may_have_applied, "{error}");
    }
}

#[tokio::test]
async fn a_json_patch_without_a_version_is_not_sent_again_once_it_may_have_been_applied() {
    let error = failed_write(Write::JsonPatch(Vec::new()), &[Answer::NeverSent, Answer::Lost]).await;
    assert!(error.may_have_applied);
}

#[tokio::test]
async fn a_short_retry_after_is_waited_for() {
    let server = FakeServer::default();
    server.on(GET_WEB, [too_many_requests().header("retry-after", "1"), web_at("1")]);
    let cluster = server.connect(&Task::default(), 1).await;
    let began = Instant::now();
    cluster.get_existing(&web()).await.unwrap();
    assert!(began.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_long_retry_after_ends_the_retries() {
    for value in ["31", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        let answer = too_many_requests().header("retry-after", value);
        let error = failed_write(Write::MergePatch(json!({})), &[answer]).await;
        assert!(error.retry_after > Duration::from_secs(30), "{value}");
    }
}

#[tokio::test]
async fn an_optional_list_is_tried_once_and_has_a_limit_of_its_own() {
    let server = FakeServer::default();
    let list = Answer::ok(json!({"items": [{"metadata": {"name": "web"}}]}));
    server.on("GET /api/v1/namespaces/shop/configmaps", [Answer::Lost, list.clone(), list]);
    let cluster = server.connect(&Task::default(), 5).await;
    let read = async |most_bytes| cluster.read_some(web().collection(), &Selectors::default(), 10, most_bytes).await;
    assert!(read(1000).await.unwrap_err().is_transient());
    assert!(read(10).await.unwrap_err().message.contains("is larger than"));
    let (objects, is_complete) = read(1000).await.unwrap();
    assert_eq!(objects, [json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web"}})]);
    assert!(is_complete);
}
