//! Puts definitions in the form that the server stores, so that they compare with their live objects.

use std::collections::HashMap;

use manifest::{Object, coerce, secret};

use super::target::Target;
use crate::engine::Engine;
use crate::unknown_fields;

/// Normalizes the definition of each target.
pub async fn normalize(engine: &Engine, targets: &mut [Target]) {
    load_custom_schemas(engine, targets).await;
    for Target { kind, desired, .. } in targets {
        if let Some(schema) = engine.schemas.cached(desired.api_version(), desired.kind()) {
            coerce::integers(desired, schema.root());
        }
        // Generators write it as null, which would read as a removal on every run.
        desired.remove_at(&["metadata", "creationTimestamp"]);
        secret::fold_string_data(desired);
        if let Some(resource) = kind.resource() {
            unknown_fields::remove_nulls(engine, resource, desired).await;
        }
    }
}

/// Takes the schemas of custom kinds from the task's own CRDs, and from the cluster where a definition needs one.
async fn load_custom_schemas(engine: &Engine, targets: &[Target]) {
    let definitions = targets.iter().map(|target| &target.desired);
    let crds: HashMap<_, _> = definitions.filter(|object| object.is_crd()).map(|crd| (crd.name(), crd)).collect();
    for Target { kind, desired, .. } in targets {
        let Some(resource) = kind.resource() else { continue };
        if engine.schemas.cached(&resource.api_version, &resource.kind).is_some() {
            continue;
        }
        if let Some(crd) = crds.get(resource.crd_name().as_str()) {
            engine.schemas.define(resource, crd);
        }
        // Only the schema can tell whether "3" is meant as a number. Other definitions are spared the request.
        if coerce::has_quoted_integer(desired) {
            engine.schemas.fetch(&engine.cluster, resource).await;
        }
    }
}
