//! The changes of a release's objects as one text, each in the form of `k8s`'s diff.

use std::collections::BTreeMap;
use std::time::Duration;

use manifest::field_path::HiddenFields;
use manifest::schema::BUILTINS;
use manifest::{Object, ObjectId, secret};
use serde_json::Value;
use similar::TextDiff;

use super::target::ReleaseTarget;
use crate::documents::{self, Document};

/// After this time the diff of one object is finished quickly, and may be longer than it need be.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);
const RESOURCE_POLICY: &str = "helm.sh/resource-policy";

/// The unified diff of the objects in `before` and `after`, with secrets masked. `None` outside diff mode.
pub async fn between(target: &ReleaseTarget, before: Vec<Document>, after: Vec<Document>) -> Option<String> {
    if !target.task().diff {
        return None;
    }
    let mut pairs = BTreeMap::<ObjectId, [Option<Value>; 2]>::new();
    for (side, documents) in [before, after].into_iter().enumerate() {
        for mut object in documents::objects(documents, &target.namespace, target.task()) {
            secret::fold_string_data(&mut object);
            // `documents::objects` has given every object a namespace.
            if is_cluster_scoped(target, &object).await {
                object.remove_at(&["metadata", "namespace"]);
            }
            let id = object.id();
            pairs.entry(id).or_default()[side] = Some(object);
        }
    }
    let mut text = String::new();
    for (id, [before, after]) in pairs {
        if after.is_none() && before.as_ref().is_some_and(outlives_its_release) {
            continue;
        }
        text += &of_object(target, &id, before.as_ref(), after.as_ref());
    }
    Some(text)
}

/// The unified diff of one object, with secrets masked. It is empty outside diff mode.
pub fn of_object(target: &ReleaseTarget, id: &ObjectId, before: Option<&Value>, after: Option<&Value>) -> String {
    if !target.task().diff {
        return String::new();
    }
    let (before, after) = plan::change::sides(before, after, &HiddenFields::default());
    if before == after {
        return String::new();
    }
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(&before, &after);
    // A chart may repeat a Secret's value in any other object.
    target.task().redact(&diff.unified_diff().header(&format!("before: {id}"), &format!("after: {id}")).to_string())
}

/// Whether the kind of `object` has no namespace. A kind that cannot be looked up counts as namespaced.
async fn is_cluster_scoped(target: &ReleaseTarget, object: &Value) -> bool {
    let builtin =
        BUILTINS.iter().find(|builtin| object.api_version() == builtin.api_version && object.kind() == builtin.kind);
    if let Some(builtin) = builtin {
        return !builtin.namespaced;
    }
    let Some(engine) = &target.engine else { return false };
    match engine.cluster.resolve_in(object.api_version(), object.kind()).await {
        Ok(Some(resource)) => !resource.namespaced,
        Ok(None) | Err(_) => {
            let foreseen = engine.cluster.foreseen_kind(object.api_version(), object.kind());
            foreseen.is_some_and(|resource| !resource.namespaced)
        }
    }
}

/// Whether helm leaves `object` in the cluster when the release drops it.
fn outlives_its_release(object: &Value) -> bool {
    let annotations = &object["metadata"]["annotations"];
    annotations[RESOURCE_POLICY] == "keep" || documents::is_hook(object)
}
