//! Runs that enter and leave the record of one set, on a fake server that stores its parent.

use std::cell::RefCell;
use std::rc::Rc;

use cluster::Resource;
use fake_cluster::{Answer, FakeServer, Received};
use manifest::Object;
use plan::Update;
use plan::apply_set::{self, ApplySet};
use serde_json::{Value, json};
use task::{Invocation, Task};

use super::*;
use crate::intent::Intent;
use crate::select::{Kind, Target};

const PATCH: &str = "PATCH /api/v1/namespaces/home/secrets/shop";

/// The set `shop` in the namespace `home`, whose members are ConfigMaps.
struct Fixture {
    server: FakeServer,
    engine: Engine,
    parent: Rc<RefCell<Option<Value>>>,
}

fn set() -> ApplySet {
    ApplySet::new("shop", "home")
}

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "home", "uid": name}})
}

fn extent(kinds: &[&str]) -> Extent {
    Extent { kinds: kinds.iter().map(|&kind| kind.into()).collect(), ..Extent::default() }
}

/// ConfigMaps in `home` and in `away`: wider than any run here needs.
fn wide_extent() -> Extent {
    Extent { namespaces: ["away".into()].into(), ..extent(&["ConfigMap"]) }
}

/// The entry of a run on another machine, which deletes the members of these names.
fn other_run(seconds_silent: i64, deletes: &[&str]) -> ActiveRun {
    let deletes = deletes.iter().map(|name| apply_set::member_digest(&config_map(name))).collect();
    ActiveRun {
        id: "other".into(),
        process: None,
        last_heartbeat: now() - seconds_silent,
        deletes,
        is_overlapped: false,
    }
}

fn store(parent: &mut Option<Value>, patch: &Value) {
    let stored = parent.get_or_insert(json!({"metadata": {"resourceVersion": "1"}}));
    let version: u32 = stored.resource_version().parse().unwrap();
    json_patch::merge(stored, patch);
    stored.set_meta("resourceVersion", (version + 1).to_string());
}

/// Answers as an API server does, for the parent and for lists of the `members`.
fn serve(parent: &mut Option<Value>, members: &[Value], request: &Received) -> Answer {
    if request.path.ends_with("/configmaps") {
        let items = if request.path.contains("/home/") { members } else { &[] };
        return Answer::ok(json!({"apiVersion": "v1", "kind": "ConfigMapList", "metadata": {}, "items": items}));
    }
    let named_version = match request.method.as_str() {
        "DELETE" => manifest::text(&request.body["preconditions"]["resourceVersion"]),
        _ => request.body.resource_version(),
    };
    match (request.method.as_str(), parent.clone()) {
        ("POST", Some(_)) => Answer::status(409, "AlreadyExists", "secrets \"shop\" already exists"),
        ("GET" | "PATCH" | "DELETE", None) => Answer::not_found("secrets", "shop"),
        ("GET", Some(stored)) => Answer::ok(stored),
        (_, Some(stored)) if !named_version.is_empty() && named_version != stored.resource_version() => {
            Answer::status(409, "Conflict", "the object has been modified")
        }
        ("DELETE", Some(stored)) => {
            *parent = None;
            Answer::ok(stored)
        }
        (_, mut written) => {
            store(&mut written, &request.body);
            if !request.query.contains("dryRun") {
                parent.clone_from(&written);
            }
            Answer::ok(json!(written))
        }
    }
}

impl Fixture {
    async fn new(members: &[&str]) -> Self {
        Self::with(members, &Task::default(), 1).await
    }

    async fn with(members: &[&str], task: &Task, retries: u32) -> Self {
        let server = FakeServer::default();
        let parent = Rc::new(RefCell::new(None));
        let members: Vec<_> = members.iter().map(|name| config_map(name)).collect();
        let stored = parent.clone();
        server.otherwise(move |request| serve(&mut stored.borrow_mut(), &members, request));
        Self { engine: Engine::on_fake(&server, task, retries).await, server, parent }
    }

    /// Writes the record, as another task would.
    fn put(&self, extent: Extent, runs: Vec<ActiveRun>) {
        store(&mut self.parent.borrow_mut(), &set().parent(&ParentRecord { extent, runs, ..ParentRecord::default() }));
    }

    fn record(&self) -> ParentRecord {
        set().recorded(self.parent.borrow().as_ref().unwrap()).unwrap()
    }

    /// The methods of the writes so far.
    fn writes(&self) -> Vec<String> {
        self.server.received().into_iter().map(|request| request.method).filter(|method| method != "GET").collect()
    }

    /// A run that lists the ConfigMap `web`, and has read the set and written nothing yet.
    async fn begin(&self) -> (Claim<'_>, PrunePlan) {
        let targets =
            [Target { kind: Kind::Served(Resource::config_maps()), desired: config_map("web"), listed: None }];
        let instructions = Intent::present(Update::default()).into();
        let parent = Parent::read(&self.engine, "shop", "home").await.unwrap();
        let plan = PrunePlan::make(&self.engine, &instructions, &parent, &targets).await.unwrap();
        let deletes = plan.to_delete().map(|member| member.mark.clone()).collect();
        (Claim::new(&self.engine, parent, deletes), plan)
    }

    async fn enter(&self) -> Claim<'_> {
        let (mut claim, plan) = self.begin().await;
        assert!(claim.enter(&plan, false).await.unwrap());
        claim
    }
}

#[tokio::test]
async fn a_first_run_records_its_kinds_before_it_writes_and_takes_its_entry_out_afterwards() {
    let fixture = Fixture::new(&[]).await;
    let claim = fixture.enter().await;
    let entered = fixture.record();
    assert!(entered.extent == extent(&["ConfigMap"]));
    assert!(matches!(entered.runs.as_slice(), [run] if run.id == claim.run.id && !run.is_overlapped));

    assert!(claim.leave(Remains::Exactly(extent(&["ConfigMap"]))).await.unwrap());
    assert!(fixture.record() == ParentRecord { runs: Vec::new(), ..entered });
    assert_eq!(fixture.writes(), ["POST", "PATCH"]);
}

#[tokio::test]
async fn a_run_that_is_alone_narrows_the_record_only_at_its_end() {
    let fixture = Fixture::new(&["web", "old"]).await;
    fixture.put(wide_extent(), Vec::new());
    let claim = fixture.enter().await;
    assert!(fixture.record().extent == wide_extent());
    assert_eq!(fixture.record().runs[0].deletes, [apply_set::member_digest(&config_map("old"))].into());

    assert!(claim.leave(Remains::Exactly(extent(&["ConfigMap"]))).await.unwrap());
    assert!(fixture.record().extent == extent(&["ConfigMap"]));
}

#[tokio::test]
async fn neither_of_two_runs_that_overlap_narrows_the_record() {
    let fixture = Fixture::new(&["web"]).await;
    fixture.put(wide_extent(), Vec::new());
    let first = fixture.enter().await;
    let second = fixture.enter().await;
    for (claim, runs_left) in [(first, 1), (second, 0)] {
        assert!(!claim.leave(Remains::Exactly(extent(&["ConfigMap"]))).await.unwrap());
        assert!(fixture.record().extent == wide_extent());
        assert_eq!(fixture.record().runs.len(), runs_left);
    }
    // Each run leaves at a version that the other has replaced, and so writes twice then.
    assert_eq!(fixture.writes(), ["PATCH"; 6]);
}

#[tokio::test]
async fn a_run_does_not_begin_while_another_disagrees_on_a_member() {
    for (other_deletes, disputed) in [(vec![], "old"), (vec!["web", "old"], "web")] {
        let fixture = Fixture::new(&["web", "old"]).await;
        fixture.put(extent(&["ConfigMap"]), vec![other_run(10, &other_deletes)]);
        let (mut claim, plan) = fixture.begin().await;
        let error = claim.enter(&plan, false).await.unwrap_err().to_string();
        assert!(error.starts_with(&format!("ConfigMap home/{disputed}: another run of the set shop")), "{error}");
        assert!(fixture.writes().is_empty());
    }
}

#[tokio::test]
async fn the_entry_of_a_run_that_was_cut_off_is_dropped_and_its_extent_stays() {
    let fixture = Fixture::new(&["web"]).await;
    fixture.put(wide_extent(), vec![other_run(600, &["web"])]);
    let claim = fixture.enter().await;
    let record = fixture.record();
    assert!(matches!(record.runs.as_slice(), [run] if run.id == claim.run.id && !run.is_overlapped));
    assert!(record.extent == wide_extent());
}

#[tokio::test]
async fn after_a_conflict_on_the_parent_a_run_that_deletes_plans_anew() {
    let fixture = Fixture::new(&["web", "old"]).await;
    fixture.put(extent(&["ConfigMap"]), Vec::new());
    let (mut claim, plan) = fixture.begin().await;
    fixture.put(extent(&["ConfigMap"]), Vec::new());

    assert!(!claim.enter(&plan, false).await.unwrap());
    assert!(fixture.record().runs.is_empty());
    assert_eq!(fixture.writes(), ["PATCH"]);
}

#[tokio::test]
async fn after_a_conflict_on_the_parent_a_run_that_deletes_nothing_keeps_what_the_other_recorded() {
    let fixture = Fixture::new(&[]).await;
    let (mut claim, plan) = fixture.begin().await;
    fixture.put(extent(&["Service"]), Vec::new());

    assert!(claim.enter(&plan, false).await.unwrap());
    claim.leave(Remains::Exactly(extent(&["ConfigMap"]))).await.unwrap();
    assert!(fixture.record().extent == extent(&["ConfigMap", "Service"]));
    assert_eq!(fixture.writes(), ["POST", "PATCH", "PATCH"]);
}

#[tokio::test]
async fn a_set_that_was_chosen_by_its_namespaces_is_chosen_anew_if_they_change() {
    let fixture = Fixture::new(&[]).await;
    let (mut claim, plan) = fixture.begin().await;
    fixture.put(wide_extent(), Vec::new());
    assert!(!claim.enter(&plan, true).await.unwrap());
}

#[tokio::test]
async fn a_run_whose_answer_was_lost_enters_itself_once() {
    let fixture = Fixture::with(&["web", "old"], &Task::default(), 0).await;
    fixture.put(extent(&["ConfigMap"]), Vec::new());
    let (mut claim, plan) = fixture.begin().await;
    // The write is stored, and only its answer is lost.
    fixture.put(extent(&["ConfigMap"]), vec![claim.run.clone()]);
    fixture.server.on(PATCH, [Answer::Lost]);

    assert!(claim.enter(&plan, false).await.unwrap());
    assert_eq!(fixture.record().runs.len(), 1);
    assert_eq!(fixture.writes(), ["PATCH"]);
}

#[tokio::test]
async fn a_run_that_has_failed_gives_its_claim_up_and_leaves_the_record_wide() {
    let fixture = Fixture::new(&["web"]).await;
    fixture.put(wide_extent(), Vec::new());
    let claim = fixture.enter().await;
    assert!(!claim.leave(Remains::AtLeast(extent(&["ConfigMap"]))).await.unwrap());
    assert!(fixture.record() == ParentRecord { extent: wide_extent(), ..ParentRecord::default() });
}

#[tokio::test]
async fn the_parent_is_deleted_with_the_last_member_unless_another_run_has_entered() {
    let alone = Fixture::new(&[]).await;
    alone.put(extent(&["ConfigMap"]), Vec::new());
    assert!(alone.enter().await.leave(Remains::Nothing).await.unwrap());
    assert!(alone.parent.borrow().is_none());

    let overlapped = Fixture::new(&[]).await;
    let first = overlapped.enter().await;
    let second = overlapped.enter().await;
    first.leave(Remains::Nothing).await.unwrap();
    assert!(matches!(overlapped.record().runs.as_slice(), [run] if run.id == second.run.id));
    assert_eq!(overlapped.writes(), ["POST", "PATCH", "DELETE", "PATCH"]);
}

#[tokio::test]
async fn a_run_that_has_been_silent_prunes_only_if_its_entry_is_still_there() {
    let fixture = Fixture::new(&["web", "old"]).await;
    let (mut claim, plan) = fixture.begin().await;
    // An older heartbeat than the next, so that renewing it is a write.
    claim.run.last_heartbeat -= 10;
    assert!(claim.enter(&plan, false).await.unwrap());
    claim.check_still_held().await.unwrap();
    assert_eq!(fixture.writes(), ["POST"]);

    // Another run has taken it for one that was cut off.
    claim.run.last_heartbeat -= 600;
    fixture.put(extent(&["ConfigMap"]), Vec::new());
    let error = claim.check_still_held().await.unwrap_err().to_string();
    assert!(error.contains("has lost its hold on the set shop"), "{error}");
}

#[tokio::test]
async fn in_check_mode_nothing_is_stored_and_the_change_of_the_record_is_predicted() {
    let task = Task::new(Invocation { check_mode: true, ..Invocation::default() });
    let fixture = Fixture::with(&[], &task, 0).await;
    assert!(fixture.enter().await.leave(Remains::Exactly(extent(&["ConfigMap"]))).await.unwrap());
    assert!(fixture.parent.borrow().is_none());
    assert_eq!(fixture.writes(), ["POST"]);
}
