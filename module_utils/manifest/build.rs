//! Writes the tables of built-in kinds and of their schemas' definitions, which `src/builtin.rs` includes.
//!
//! k8s-openapi has its schemas as code. Linked in, that would be a third of the binary, and slow to run.

use std::error::Error;
use std::path::PathBuf;

use k8s_openapi::api::*;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions;
use k8s_openapi::kube_aggregator::pkg::apis::apiregistration;
use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope, Resource};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

macro_rules! rows {
    ($definitions:ident; $($group:ident $version:ident: $($kind:ident)+;)+) => {
        [$($(row::<$group::$version::$kind>(&mut $definitions),)+)+]
    };
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut definitions = Definitions::default();
    // Every stable built-in kind that is stored. Alpha and beta kinds are left to the server.
    let rows = rows! {
        definitions;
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
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(folder.join("builtins.rs"), format!("&[{}]", rows.join(",\n")))?;
    std::fs::write(folder.join("definitions.rs"), format!("&{:?}", definitions.0))?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

/// The name and the JSON of each definition. Many kinds share one, such as `PodSpec`, and the binary holds it once.
#[derive(Default)]
struct Definitions(Vec<(String, String)>);

impl Definitions {
    /// The index of a definition, which is added if it is new.
    fn index_of(&mut self, name: String, mut schema: Value) -> usize {
        drop_descriptions(&mut schema);
        let definition = (name, schema.to_string());
        if let Some(index) = self.0.iter().position(|known| *known == definition) {
            return index;
        }
        self.0.push(definition);
        self.0.len() - 1
    }
}

/// The Rust expression for one kind.
fn row<T: Resource<Scope: Scope> + JsonSchema>(definitions: &mut Definitions) -> String {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let reference = generator.subschema_for::<T>().to_value().to_string();
    let mut indexes = Vec::new();
    for (name, schema) in generator.take_definitions(false) {
        indexes.push(definitions.index_of(name, schema));
    }
    format!(
        "Builtin {{ api_version: {:?}, kind: {:?}, plural: {:?}, namespaced: {}, schema: {reference:?}, \
         definitions: &{indexes:?} }}",
        T::API_VERSION,
        T::KIND,
        T::URL_PATH_SEGMENT,
        T::Scope::NAMESPACED,
    )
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
