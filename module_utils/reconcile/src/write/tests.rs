//! The guarded write against scripted answers: how it ends, and which requests it sends on the way.

use cluster::{Address, Preconditions, Resource, Write};
use fake_cluster::{Answer, FakeServer, Received};
use manifest::field_path::HiddenFields;
use manifest::{Object, text};
use plan::Update;
use serde_json::{Value, json};
use task::{Invocation, Task};

use super::{Attempt, Guard, Idempotency, Planned, Seen, Written, write_guarded};
use crate::engine::Engine;
use crate::intent::Intent;
use crate::outcome::Outcome;
use crate::select::{Kind, Target};
use crate::{converge, json_patch};

const GET: &str = "GET /api/v1/namespaces/shop/configmaps/web";
const PATCH: &str = "PATCH /api/v1/namespaces/shop/configmaps/web";
const MAY_BE_STORED: &str = "the write may have been carried out all the same";

fn address() -> Address {
    Address::new(&Resource::config_maps(), "shop", "web").unwrap()
}

fn config_map(version: u32, color: &str) -> Value {
    let metadata = json!({"name": "web", "namespace": "shop", "uid": "u", "resourceVersion": version.to_string()});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"color": color}})
}

/// The object before the write, in one of its versions.
fn red(version: u32) -> Answer {
    Answer::ok(config_map(version, "red"))
}

/// The object as the write wants it.
fn blue(version: u32) -> Answer {
    Answer::ok(config_map(version, "blue"))
}

fn conflict() -> Answer {
    Answer::status(409, "Conflict", "the object has been modified")
}

fn gone() -> Answer {
    Answer::not_found("configmaps", "web")
}

fn server_error(code: u16) -> Answer {
    Answer::status(code, "InternalError", "etcd is unwell")
}

/// The requests so far, such as `PATCH@1 GET`, where `@1` is the version that a write names.
fn requests(server: &FakeServer) -> String {
    let describe = |request: Received| {
        // A JSON patch names its version in its first operation.
        let version =
            if request.body.is_array() { text(&request.body[0]["value"]) } else { request.body.resource_version() };
        if version.is_empty() { request.method.clone() } else { format!("{}@{version}", request.method) }
    };
    server.received().into_iter().map(describe).collect::<Vec<_>>().join(" ")
}

/// An ending with the versions of its objects, such as `done 1 -> 2`.
fn ending(written: &Written) -> String {
    let version = |object: &Option<Value>| object.as_ref().map_or("none", Object::resource_version).to_owned();
    match written {
        Written::NotNeeded(live) => format!("not needed at {}", version(live)),
        Written::Done { before, after } => format!("done {} -> {}", version(before), version(after)),
        Written::Refused { live, error } => match error.status {
            Some(status) => format!("refused at {} with {}", version(live), status.as_u16()),
            None => format!("refused at {} with no answer", version(live)),
        },
        Written::Unsure(_) => "unsure".into(),
    }
}

/// One write that makes version 1 of the ConfigMap blue, with the server's answers and what must follow from them.
struct Case {
    /// `Policy::retries`. Each allows three conflicts.
    retries: u32,
    guard: Guard,
    is_fresh: bool,
    check_mode: bool,
    patches: Vec<Answer>,
    gets: Vec<Answer>,
    ending: &'static str,
    requests: &'static str,
    /// Whether a failure must count as a change.
    may_be_stored: bool,
}

impl Default for Case {
    fn default() -> Self {
        Self {
            retries: 0,
            guard: Guard::Version,
            is_fresh: true,
            check_mode: false,
            patches: Vec::new(),
            gets: Vec::new(),
            ending: "",
            requests: "",
            may_be_stored: false,
        }
    }
}

impl Case {
    async fn check(self) {
        let server = FakeServer::default();
        server.on(PATCH, self.patches).on(GET, self.gets);
        let task = Task::new(Invocation { check_mode: self.check_mode, ..Invocation::default() });
        let engine = Engine::on_fake(&server, &task, self.retries).await;
        let plan = async |attempt: Attempt<'_>| {
            if attempt.live.is_none_or(|live| live["data"]["color"] == "blue") {
                return Ok(None);
            }
            Ok(Some(Planned::new(Write::MergePatch(json!({"data": {"color": "blue"}})), self.guard.clone())))
        };
        let seen = Seen { live: Some(config_map(1, "red")), is_fresh: self.is_fresh };
        let written = write_guarded(&engine, &address(), seen, Idempotency::Idempotent, plan).await.unwrap();

        assert_eq!(ending(&written), self.ending);
        assert_eq!(requests(&server), self.requests);
        assert_eq!(task.has_unsure_write(), self.may_be_stored);
        if let Written::Refused { error, .. } = &written {
            assert_eq!(error.message.contains(MAY_BE_STORED), self.may_be_stored, "{error}");
        }
        for write in server.received().iter().filter(|request| request.method != "GET") {
            assert_eq!(write.query.contains("dryRun=All"), self.check_mode);
        }
    }
}

/// A test for each row of a table of [`Case`]s.
macro_rules! cases {
    ($($name:ident { $($field:ident: $value:expr,)* })*) => {$(
        #[tokio::test]
        async fn $name() {
            Case { $($field: $value,)* ..Case::default() }.check().await;
        }
    )*};
}

cases! {
    a_write_that_succeeds_is_one_request {
        patches: vec![blue(2)],
        ending: "done 1 -> 2", requests: "PATCH@1",
    }
    after_a_conflict_the_write_is_decided_for_the_new_version {
        retries: 1, patches: vec![conflict(), blue(3)], gets: vec![red(2)],
        ending: "done 2 -> 3", requests: "PATCH@1 GET PATCH@2",
    }
    the_same_change_by_another_writer_is_not_the_tasks_own {
        retries: 1, patches: vec![conflict()], gets: vec![blue(2)],
        ending: "not needed at 2", requests: "PATCH@1 GET",
    }
    conflicts_without_end_are_given_up {
        retries: 1, patches: vec![conflict(); 4], gets: vec![red(2), red(3), red(4), red(5)],
        ending: "refused at 5 with 409", requests: "PATCH@1 GET PATCH@2 GET PATCH@3 GET PATCH@4 GET",
    }
    after_the_last_conflict_the_object_may_still_need_no_write {
        patches: vec![conflict()], gets: vec![blue(2)],
        ending: "not needed at 2", requests: "PATCH@1 GET",
    }
    a_conflict_with_an_old_read_uses_up_no_attempt {
        is_fresh: false, patches: vec![conflict(), blue(3)], gets: vec![red(2)],
        ending: "done 2 -> 3", requests: "PATCH@1 GET PATCH@2",
    }
    an_object_that_is_gone_is_planned_for_as_missing {
        retries: 1, patches: vec![gone()], gets: vec![gone()],
        ending: "not needed at none", requests: "PATCH@1 GET",
    }
    a_plain_refusal_is_final {
        retries: 1, patches: vec![Answer::status(422, "Invalid", "no")],
        ending: "refused at 1 with 422", requests: "PATCH@1",
    }
    a_conflict_with_the_tasks_own_precondition_is_final {
        retries: 1, guard: Guard::Given(Preconditions { resource_version: Some("9".into()), uid: None }),
        patches: vec![conflict()],
        ending: "refused at 1 with 409", requests: "PATCH@9",
    }
    a_stored_write_whose_answer_is_lost_is_the_tasks_own {
        patches: vec![Answer::Lost], gets: vec![blue(2)],
        ending: "done 1 -> 2", requests: "PATCH@1 GET",
    }
    a_lost_write_that_does_not_show_may_still_be_under_way {
        patches: vec![Answer::Lost], gets: vec![red(1)],
        ending: "refused at 1 with no answer", requests: "PATCH@1 GET", may_be_stored: true,
    }
    a_lost_write_that_another_writer_has_beaten_is_sent_again {
        patches: vec![Answer::Lost, blue(3)], gets: vec![red(2)],
        ending: "done 1 -> 3", requests: "PATCH@1 GET PATCH@2",
    }
    a_lost_write_counts_as_a_change_if_the_second_read_fails {
        patches: vec![Answer::Lost], gets: vec![Answer::NeverSent],
        ending: "refused at 1 with no answer", requests: "PATCH@1 GET", may_be_stored: true,
    }
    a_write_that_was_never_sent_has_changed_nothing {
        patches: vec![Answer::NeverSent],
        ending: "refused at 1 with no answer", requests: "PATCH@1",
    }
    a_server_error_may_follow_a_stored_write {
        patches: vec![server_error(500)], gets: vec![blue(2)],
        ending: "done 1 -> 2", requests: "PATCH@1 GET",
    }
    a_server_error_that_leaves_the_object_as_it_was_has_changed_nothing {
        patches: vec![server_error(500)], gets: vec![red(1)],
        ending: "refused at 1 with 500", requests: "PATCH@1 GET",
    }
    after_a_gateways_timeout_the_write_may_still_be_under_way {
        patches: vec![server_error(504)], gets: vec![red(1)],
        ending: "refused at 1 with 504", requests: "PATCH@1 GET", may_be_stored: true,
    }
    each_write_in_check_mode_is_a_dry_run {
        check_mode: true, retries: 1, patches: vec![conflict(), blue(2)], gets: vec![red(2)],
        ending: "done 2 -> 2", requests: "PATCH@1 GET PATCH@2",
    }
    a_lost_dry_run_has_changed_nothing {
        check_mode: true, patches: vec![Answer::Lost], gets: vec![red(1)],
        ending: "refused at 1 with no answer", requests: "PATCH@1 GET",
    }
}

async fn patch_by_json(server: &FakeServer, retries: u32) -> Outcome {
    let engine = Engine::on_fake(server, &Task::default(), retries).await;
    let operations = [json!({"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/hold"})];
    json_patch::run(&engine, &address(), &operations, &HiddenFields::default(), None).await.outcome
}

#[tokio::test]
async fn a_json_patch_is_not_decided_anew_after_a_lost_answer() {
    let server = FakeServer::default();
    server.on(GET, [red(1), red(2)]).on(PATCH, [Answer::Lost, blue(3)]);
    assert!(matches!(patch_by_json(&server, 0).await, Outcome::Unsure(_)));
    assert_eq!(requests(&server), "GET PATCH@1 GET");
}

#[tokio::test]
async fn a_json_patch_is_sent_again_after_a_conflict() {
    let server = FakeServer::default();
    server.on(GET, [red(1), red(2)]).on(PATCH, [conflict(), blue(3)]);
    assert!(matches!(patch_by_json(&server, 1).await, Outcome::Updated(_)));
    assert_eq!(requests(&server), "GET PATCH@1 GET PATCH@2");
}

#[tokio::test]
async fn after_three_conflicts_a_patch_that_suits_any_version_names_none() {
    let server = FakeServer::default();
    server.on(GET, [red(1), red(2), red(3), red(4)]).on(PATCH, [conflict(), conflict(), conflict(), blue(5)]);
    let engine = Engine::on_fake(&server, &Task::default(), 1).await;
    let mut desired = config_map(0, "blue");
    desired["metadata"] = json!({"name": "web", "namespace": "shop"});
    let targets = [Target { kind: Kind::Served(Resource::config_maps()), desired, listed: None }];

    let reports = converge::run(&engine, &Intent::present(Update::default()).into(), &targets).await.unwrap();
    assert!(matches!(reports.each[0].outcome, Outcome::Updated(_)));
    assert_eq!(requests(&server), "GET PATCH@1 GET PATCH@2 GET PATCH@3 GET PATCH");
}
