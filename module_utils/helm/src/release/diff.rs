//! The changes of a release's objects as one text, each in the form of `k8s`'s diff.

use std::collections::BTreeMap;
use std::time::Duration;

use manifest::field_path::HiddenFields;
use manifest::schema::BUILTINS;
use manifest::{Object, ObjectId, secret};
use serde_json::Value;
use similar::TextDiff;

use super::documents::{self, Document};
use super::site::Site;

/// After this, the diff of one object is no longer the shortest.
const TIME_FOR_ONE: Duration = Duration::from_secs(1);
const KEEP_POLICY: &str = "helm.sh/resource-policy";

/// `None` outside diff mode.
pub async fn between(site: &Site, before: Vec<Document>, after: Vec<Document>) -> Option<String> {
    if !site.task().diff {
        return None;
    }
    let mut pairs = BTreeMap::<ObjectId, [Option<Value>; 2]>::new();
    for (side, documents) in [before, after].into_iter().enumerate() {
        for mut object in documents::objects(documents, &site.namespace, site.task()) {
            secret::fold_string_data(&mut object);
            if is_outside_namespaces(site, &object).await {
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
        let (before, after) = plan::change::sides(before.as_ref(), after.as_ref(), &HiddenFields::default());
        if before != after {
            let diff = TextDiff::configure().timeout(TIME_FOR_ONE).diff_lines(&before, &after);
            text += &diff.unified_diff().header(&format!("before: {id}"), &format!("after: {id}")).to_string();
        }
    }
    // A chart may repeat a Secret's value in any other object.
    Some(site.task().redact(&text))
}

async fn is_outside_namespaces(site: &Site, object: &Value) -> bool {
    if let Some(builtin) =
        BUILTINS.iter().find(|builtin| object.api_version() == builtin.api_version && object.kind() == builtin.kind)
    {
        return !builtin.namespaced;
    }
    let Some(engine) = &site.engine else { return false };
    matches!(engine.cluster.resolve_in(object.api_version(), object.kind()).await, Ok(Some(kind)) if !kind.namespaced)
}

fn outlives_its_release(object: &Value) -> bool {
    let annotations = &object["metadata"]["annotations"];
    annotations[KEEP_POLICY] == "keep" || annotations["helm.sh/hook"].is_string()
}
