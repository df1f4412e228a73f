//! Writes the table of built-in kinds that `src/builtin.rs` includes, with each kind's schema as compressed JSON.
//!
//! k8s-openapi has its schemas as code. Linked in, that would be a third of the binary, and slow to run.

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use k8s_openapi::api::*;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions;
use k8s_openapi::kube_aggregator::pkg::apis::apiregistration;
use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope, Resource};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

macro_rules! rows {
    ($($group:ident $version:ident: $($kind:ident)+;)+) => { [$($(row::<$group::$version::$kind>()?,)+)+] };
}

fn main() -> Result<(), Box<dyn Error>> {
    // Every stable built-in kind that is stored. Alpha and beta kinds are left to the server.
    let rows = rows! {
        core v1: ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod
            PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount;
        apps v1: ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet;
        admissionregistration v1: MutatingWebhookConfiguration ValidatingAdmissionPolicy
            ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration;
        apiextensions v1: CustomResourceDefinition;
        apiregistration v1: APIService;
        autoscaling v2: HorizontalPodAutoscaler;
        autoscaling v1: HorizontalPodAutoscaler;
        batch v1: CronJob Job;
        certificates v1: CertificateSigningRequest;
        coordination v1: Lease;
        discovery v1: EndpointSlice;
        events v1: Event;
        flowcontrol v1: FlowSchema PriorityLevelConfiguration;
        networking v1: IPAddress Ingress IngressClass NetworkPolicy ServiceCIDR;
        node v1: RuntimeClass;
        policy v1: PodDisruptionBudget;
        rbac v1: ClusterRole ClusterRoleBinding Role RoleBinding;
        resource v1: DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice;
        scheduling v1: PriorityClass;
        storage v1: CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment VolumeAttributesClass;
    };
    let table = PathBuf::from(std::env::var("OUT_DIR")?).join("builtins.rs");
    std::fs::write(table, format!("&[{}]", rows.join(",\n")))?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

/// The Rust expression for one kind.
fn row<T: Resource<Scope: Scope> + JsonSchema>() -> Result<String, Box<dyn Error>> {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let mut schema = json!([generator.subschema_for::<T>(), generator.take_definitions(false)]);
    drop_descriptions(&mut schema);
    let mut compressed = DeflateEncoder::new(Vec::new(), Compression::best());
    compressed.write_all(schema.to_string().as_bytes())?;
    Ok(format!(
        r#"Builtin {{ api_version: {:?}, kind: {:?}, plural: {:?}, namespaced: {}, schema: b"{}" }}"#,
        T::API_VERSION,
        T::KIND,
        T::URL_PATH_SEGMENT,
        T::Scope::NAMESPACED,
        compressed.finish()?.escape_ascii(),
    ))
}

/// Removes the prose, which is most of a schema's size. A field that is itself called `description`
/// has a schema for its value, and stays.
fn drop_descriptions(schema: &mut Value) {
    match schema {
        Value::Object(members) => {
            members.retain(|name, value| name != "description" || !value.is_string());
            members.values_mut().for_each(drop_descriptions);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_descriptions),
        _ => {}
    }
}

/// Turns a scope, which in k8s-openapi is a type, into a value.
trait Scope {
    const NAMESPACED: bool;
}

impl Scope for NamespaceResourceScope {
    const NAMESPACED: bool = true;
}

impl Scope for ClusterResourceScope {
    const NAMESPACED: bool = false;
}
