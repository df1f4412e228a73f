//! The API field that a provider's attribute or block stands for: one rule, and its exceptions.

use manifest::schema::{Shape, Type};

use crate::value::Value;

/// Where a member of a block goes.
#[derive(Clone, Copy)]
pub(crate) enum Destination {
    /// The API field with this name and this type.
    Field(&'static str, Type<'static>),
    /// A block whose members belong to its parent.
    Inline,
    /// A member that stays under the provider's name, with this type, until `reshape` puts it where it belongs.
    Reshaped(Type<'static>),
    /// An argument that steers Terraform, and says nothing about the object.
    ProviderOnly,
    /// An argument that the provider accepts and does not send.
    Dropped,
}

/// A [`Destination`] that the name of the member does not lead to.
enum Exception {
    Named(&'static str),
    Inline,
    /// The member is reshaped, and has the type of this field of an object's metadata.
    Reshaped(&'static str),
    ProviderOnly,
    Dropped,
}

/// The exception for the member `name` of the API type `api_type`, in the resource type `resource`.
fn exception(resource: &str, api_type: &str, name: &str) -> Option<Exception> {
    use Exception::*;
    Some(match (api_type, name) {
        ("DaemonSetSpec", "strategy") => Named("updateStrategy"),
        ("StorageClass", "storage_provisioner") => Named("provisioner"),
        ("AzureDiskVolumeSource", "data_disk_uri") => Named("diskURI"),
        ("GlusterfsVolumeSource" | "GlusterfsPersistentVolumeSource", "endpoints_name") => Named("endpoints"),
        ("RBDVolumeSource" | "RBDPersistentVolumeSource", "ceph_monitors") => Named("monitors"),
        ("RBDVolumeSource" | "RBDPersistentVolumeSource", "rados_user") => Named("user"),
        ("RBDVolumeSource" | "RBDPersistentVolumeSource", "rbd_image") => Named("image"),
        ("RBDVolumeSource" | "RBDPersistentVolumeSource", "rbd_pool") => Named("pool"),
        ("Secret", "data" | "data_wo") => Named("stringData"),
        ("Secret", "binary_data" | "binary_data_wo") => Named("data"),
        ("IngressSpec", "backend") if resource == "ingress" => Named("defaultBackend"),
        ("IngressBackend", "service_name" | "service_port") if resource == "ingress" => Reshaped("name"),
        ("HorizontalPodAutoscalerSpec", "target_cpu_utilization_percentage") => match resource {
            "horizontal_pod_autoscaler_v1" => return None,
            "horizontal_pod_autoscaler" => Reshaped("generation"),
            _ => Dropped,
        },
        ("PersistentVolumeSpec", "persistent_volume_source") | ("LabelSelector", "label_selector") => Inline,
        ("Volume", "local" | "ceph_fs")
        | ("AzureFileVolumeSource", "secret_namespace")
        | ("LocalObjectReference", "namespace")
        | ("Validation", "reason")
        | ("ObjectMeta", "uid" | "generation" | "resource_version") => Dropped,
        ("ObjectMeta", "namespace") if resource == "validating_admission_policy_v1" => Dropped,
        ("EndpointPort", "protocol") if resource == "endpoint_slice_v1" => Dropped,
        ("Deployment" | "DaemonSet" | "StatefulSet", "wait_for_rollout")
        | ("Service" | "Ingress", "wait_for_load_balancer")
        | ("Job", "wait_for_completion")
        | ("PersistentVolumeClaim", "wait_until_bound")
        | ("Namespace", "wait_for_default_service_account")
        | ("Secret", "wait_for_service_account_token" | "data_wo_revision" | "binary_data_wo_revision")
        | ("Pod", "target_state") => ProviderOnly,
        _ => return None,
    })
}

/// The type of `metadata`, which is the same for every kind.
pub(crate) fn metadata_type() -> Option<Type<'static>> {
    Type::of_kind("v1", "ConfigMap")?.field("metadata")
}

/// Where the attribute or block `name` goes, in a block of the API type `api_type`.
pub(crate) fn resolve(resource: &str, api_type: Type<'static>, name: &str) -> Option<Destination> {
    Some(match exception(resource, api_type.name(), name) {
        Some(Exception::Named(field)) => Destination::Field(field, api_type.field(field)?),
        Some(Exception::Inline) => Destination::Inline,
        Some(Exception::Reshaped(like)) => Destination::Reshaped(metadata_type()?.field(like)?),
        Some(Exception::ProviderOnly) => Destination::ProviderOnly,
        Some(Exception::Dropped) => Destination::Dropped,
        None => return by_rule(api_type, name).map(|(field, of)| Destination::Field(field, of)),
    })
}

/// The field with this name, case and underscores aside, or else with its plural.
fn by_rule(api_type: Type<'static>, name: &str) -> Option<(&'static str, Type<'static>)> {
    let fields = api_type.fields();
    let folded = name.replace('_', "");
    let plurals = [format!("{folded}s"), format!("{folded}es"), format!("{}ies", folded.trim_end_matches('y'))];
    let named = |wanted: &String| fields.iter().find(|(field, _)| field.to_lowercase() == *wanted);
    let (field, field_type) = match named(&folded) {
        Some(found) => found,
        // The provider uses the singular for blocks alone.
        None => plurals.iter().find_map(named).filter(|(_, field_type)| record_of(**field_type).is_some())?,
    };
    Some((*field, *field_type))
}

/// The type of the blocks that fill a field; none for a field that an attribute fills.
pub(crate) fn record_of(field: Type<'static>) -> Option<Type<'static>> {
    let block_type = field.item().unwrap_or(field);
    if block_type.shape() == Shape::Record { Some(block_type) } else { None }
}

/// The provider's spelling of a field, near enough for a suggestion.
pub(crate) fn snake_case(field: &str) -> String {
    let mut name = String::new();
    let mut follows_lowercase = false;
    for character in field.chars() {
        if follows_lowercase && character.is_ascii_uppercase() {
            name.push('_');
        }
        name.extend(character.to_lowercase());
        follows_lowercase = character.is_ascii_lowercase();
    }
    name
}

/// Whether the provider lets this block repeat although the API has room for one, which is then the first.
pub(crate) fn may_repeat(name: &str) -> bool {
    const NAMES: &str = "scale_up scale_down parameters post_start pre_stop tcp_socket grpc selector spec projected \
        label_selector namespace_selector update_strategy rolling_update persistent_volume_claim_retention_policy";
    NAMES.split(' ').any(|listed| listed == name)
}

/// Whether the provider takes this zero or false for an attribute that is not set.
pub(crate) fn omits_zero(api_type: &str, name: &str) -> bool {
    matches!(
        (api_type, name),
        ("CronJobSpec", "starting_deadline_seconds")
            | ("HorizontalPodAutoscalerSpec", "min_replicas" | "target_cpu_utilization_percentage")
            | ("PodSpec" | "JobSpec", "active_deadline_seconds")
            | ("ServicePort", "node_port")
            | ("NetworkPolicyPort", "end_port")
            | ("TopologySpreadConstraint", "min_domains")
            | ("ServiceSpec", "health_check_node_port")
            | ("Secret", "immutable")
    )
}

/// The field of `api_type` for which a state has 0 if it is not set, though the server then takes another number.
pub(crate) fn ambiguous_zero(api_type: &str) -> Option<&'static str> {
    if api_type == "HPAScalingRules" { Some("stabilizationWindowSeconds") } else { None }
}

/// The warning for a value that the provider treats otherwise than its reader would expect.
pub(crate) fn warning_for(api_type: &str, name: &str, value: &Value) -> Option<&'static str> {
    match (api_type, name) {
        ("PersistentVolumeClaimSpec", "storage_class_name") if value.is_empty_string() => {
            Some("the provider does not send storage_class_name = \"\", so the claim gets the default class")
        }
        ("StatefulSetSpec", "min_ready_seconds") if value.integer() != Ok(0) => {
            Some("the provider sends a StatefulSet's min_ready_seconds only from its second apply; it is set here")
        }
        _ => None,
    }
}

/// Whether the provider declares this integer as a string, which is what a reference then gives.
pub(crate) fn is_declared_as_string(api_type: &str, name: &str) -> bool {
    const NAMES: &[&str] =
        &["ttl_seconds_after_finished", "toleration_seconds", "run_as_user", "run_as_group", "fs_group"];
    NAMES.contains(&name) || (name == "replicas" && api_type != "ReplicationControllerSpec")
}
