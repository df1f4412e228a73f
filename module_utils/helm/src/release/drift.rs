//! Compares a deployed release's manifest with its live objects, and puts back those that differ. It takes no render.

use anyhow::{Context, Result, bail};
use manifest::{Object, ObjectId, text};
use plan::IgnoredFields;
use reconcile::drift::{self, Drifted};
use serde_json::Value;

use super::outcome::Preparation;
use super::spec::{DriftPolicy, ReleaseSpec};
use super::stored::Release;
use super::target::ReleaseTarget;
use super::{FIELD_MANAGER, diff};
use crate::documents;

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const RELEASE_NAME: &str = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
const MOST_NAMED: usize = 5;

/// An object that was not as the release's manifest has it.
pub struct DriftedObject {
    /// The object's group and version.
    pub api_version: String,
    /// The object's kind, namespace and name.
    pub id: ObjectId,
    /// Whether the object was missing, or was being deleted.
    pub is_missing: bool,
    /// The paths of the fields that differed.
    pub fields: Vec<String>,
}

/// The objects of one revision that have drifted.
struct Findings {
    drifted: Vec<Drifted>,
    ignored: IgnoredFields,
}

/// Looks for drift in a release that is left alone, and repairs it if the task says so. `preparation` gets what was found
/// and done, also before a failure.
pub async fn check(
    target: &ReleaseTarget,
    spec: &ReleaseSpec,
    deployed: &Release,
    preparation: &mut Preparation,
) -> Result<()> {
    let findings = report(target, spec, deployed, preparation).await?;
    if spec.drift == DriftPolicy::Repair {
        repair(target, deployed, findings, &mut preparation.changed).await?;
    }
    Ok(())
}

/// Looks for drift in a release that is about to be upgraded. Returns whether the upgrade is to take the edited fields
/// by force, as a server-side apply must.
///
/// The upgrade is the repair. One that came first would bring back what the old revision had, such as the image before
/// a hotfix.
pub async fn check_before_upgrade(
    target: &ReleaseTarget,
    spec: &ReleaseSpec,
    deployed: &Release,
    preparation: &mut Preparation,
) -> Result<bool> {
    let Findings { drifted, .. } = report(target, spec, deployed, preparation).await?;
    let edits = |drifted: &[Drifted]| drifted.iter().map(|object| object.fields.len()).sum::<usize>();
    if spec.drift != DriftPolicy::Repair || edits(&drifted) == 0 || !deployed.is_applied_on_server() {
        return Ok(false);
    }
    // Force would take the ignored fields too, and so undo an autoscaler's work.
    Ok(spec.ignored_fields.is_empty()
        || edits(&find(target, deployed, IgnoredFields::default()).await?.drifted) == edits(&drifted))
}

/// Repairs what an upgrade has left. Helm 3 patches a custom resource only where its two manifests differ.
pub async fn repair_after_upgrade(target: &ReleaseTarget, spec: &ReleaseSpec, upgraded: &Release) -> Result<()> {
    let findings = find(target, upgraded, spec.ignored_fields.clone()).await?;
    repair(target, upgraded, findings, &mut false).await
}

async fn find(target: &ReleaseTarget, deployed: &Release, mut ignored: IgnoredFields) -> Result<Findings> {
    let engine = target.engine_to("be checked for drift")?;
    // helm adds these as it writes, so they are not the manifest's. A repair must still keep them.
    let marks = [
        ("labels", MANAGED_BY, "Helm"),
        ("annotations", RELEASE_NAME, target.name.as_str()),
        ("annotations", RELEASE_NAMESPACE, target.namespace.as_str()),
    ];
    let mut objects = documents::objects(deployed.readable_documents(target.task()), &target.namespace, target.task());
    for (section, key, value) in marks {
        ignored = ignored.and(&["metadata", section, key]);
        for object in &mut objects {
            object.mapping_at(&["metadata", section]).insert(key.into(), value.into());
        }
    }
    let drifted = drift::find(engine, objects, &ignored).await.with_context(|| target.id())?;
    Ok(Findings { drifted, ignored })
}

/// Finds the drift and notes it in `preparation`. Fails if it is to be repaired, and must not be.
async fn report(
    target: &ReleaseTarget,
    spec: &ReleaseSpec,
    deployed: &Release,
    preparation: &mut Preparation,
) -> Result<Findings> {
    let findings = find(target, deployed, spec.ignored_fields.clone()).await?;
    let mut found = Vec::new();
    for Drifted { member, fields, repaired } in &findings.drifted {
        let id = member.target.desired.id();
        preparation.diff += &diff::of_object(target, &id, member.live.as_ref(), Some(repaired));
        let api_version = member.target.desired.api_version().into();
        found.push(DriftedObject { api_version, id, is_missing: member.live.is_none(), fields: fields.clone() });
    }
    let names: Vec<_> = found.iter().map(|object| object.id.to_string()).collect();
    preparation.drift = Some(found);
    if spec.drift == DriftPolicy::Repair {
        for live in findings.drifted.iter().filter_map(|drifted| drifted.member.live.as_ref()) {
            refuse_object_of_other_release(target, live)?;
        }
    } else if !names.is_empty() {
        // Ansible prints no diff of a task that has changed nothing.
        let names = text::list::first_few(&names, MOST_NAMED, ", ");
        target.task().warn(format!("{} has drifted from its manifest: {names}.", target.id()));
    }
    Ok(findings)
}

/// Puts the objects back. `changed` is set once one has been, also before a failure.
async fn repair(target: &ReleaseTarget, deployed: &Release, findings: Findings, changed: &mut bool) -> Result<()> {
    if findings.drifted.is_empty() {
        return Ok(());
    }
    let engine = target.engine_to("be repaired")?;
    let applier = if deployed.is_applied_on_server() { Some(FIELD_MANAGER) } else { None };
    let mut count = 0;
    let repaired = drift::repair(engine, findings.drifted, &findings.ignored, applier, &mut count).await;
    *changed |= count > 0;
    repaired.with_context(|| format!("{}: Failed to repair it", target.id()))
}

/// Fails if another release has taken `live` over, since the two would undo each other's work at each run.
fn refuse_object_of_other_release(target: &ReleaseTarget, live: &Value) -> Result<()> {
    let annotations = &live["metadata"]["annotations"];
    let name = text(&annotations[RELEASE_NAME]);
    let namespace = text(&annotations[RELEASE_NAMESPACE]);
    if !name.is_empty() && (name != target.name || namespace != target.namespace) {
        bail!(
            "{}: {} now belongs to the release {namespace}/{name}, so nothing is repaired; leave it out of one of the \
             two, or set drift: report",
            target.id(),
            live.id()
        );
    }
    Ok(())
}
