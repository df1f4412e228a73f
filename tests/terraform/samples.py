"""Valid resources for the walk over the provider's schema, and the values that it tries in them."""

from pathlib import Path

UNWALKED = {"id", "timeouts", "generate_name"}
# The provider leaves this out when it creates the object, and sends it with the next apply.
SENT_LATER = {("stateful_set_v1", ("spec", "min_ready_seconds"))}
LABELS = {"app": "web"}
CERTIFICATE_REQUEST = (Path(__file__).parent / "request.csr").read_text()


def template(**more):
    return {"metadata": {"labels": LABELS}, "spec": {"container": {"name": "web", "image": "web:1"}} | more}


WORKLOAD = {"selector": {"match_labels": LABELS}, "template": template()}
JOB = {"template": template()}
PORT = {"port": 80}
TARGET = {"max_replicas": 9, "scale_target_ref": {"api_version": "apps/v1", "kind": "Deployment", "name": "web"}}
CLAIM = {"access_modes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
VOLUME = {"access_modes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}}
EXPRESSION = {"key": "zone", "operator": "In", "values": ["a"]}
ON_A_NODE = {"node_affinity": {"required": {"node_selector_term": {"match_expressions": EXPRESSION}}}}
RULE = {"api_groups": [""], "resources": ["pods"], "verbs": ["get"]}
BINDING = {
    "role_ref": {"api_group": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "view"},
    "subject": {"kind": "ServiceAccount", "name": "web"},
}
WEBHOOK = {
    "name": "hook.example.com",
    "admission_review_versions": ["v1"],
    "side_effects": "None",
    "client_config": {"service": {"name": "web", "namespace": "default"}},
}
BACKEND = {"service": {"name": "web", "port": {"number": 80}}}

# What a provider sends may depend on a type or a mode, so some resource types are walked from several starts.
BASES = {
    "api_service_v1": [
        {
            "metadata": {"name": "v1.NAME.example.com"},
            "spec": {
                "group": "NAME.example.com",
                "version": "v1",
                "group_priority_minimum": 100,
                "version_priority": 10,
                "service": {"name": "web", "namespace": "default"},
            },
        }
    ],
    "cluster_role_binding_v1": [BINDING],
    "cluster_role_v1": [{"rule": RULE}, {"rule": {"non_resource_urls": ["/healthz"], "verbs": ["get"]}}],
    "config_map_v1": [{}],
    "cron_job_v1": [{"spec": {"schedule": "0 1 * * *", "job_template": {"metadata": {}, "spec": JOB}}}],
    "csi_driver_v1": [{"spec": {"attach_required": True}}],
    "daemon_set_v1": [{"spec": WORKLOAD | {"strategy": {"rolling_update": {"max_unavailable": "2"}}}}],
    "deployment_v1": [{"spec": WORKLOAD | {"template": template(volume={"name": "web"})}}],
    "endpoint_slice_v1": [
        {
            "address_type": "IPv4",
            "endpoint": {"addresses": ["10.1.2.3"]},
            "port": {"port": "80", "app_protocol": "http"},
        }
    ],
    "endpoints_v1": [{"subset": {"address": {"ip": "10.1.2.3"}, "port": PORT}}],
    "horizontal_pod_autoscaler_v1": [{"spec": TARGET}],
    "horizontal_pod_autoscaler_v2": [{"spec": TARGET}],
    "ingress_class_v1": [{"spec": {"controller": "example.com/edge"}}],
    "ingress_v1": [{"spec": {"default_backend": BACKEND}}],
    "job_v1": [{"spec": JOB}, {"spec": JOB | {"completion_mode": "Indexed", "completions": 5}}],
    "limit_range_v1": [{"spec": {"limit": {"type": "Container"}}}],
    "mutating_webhook_configuration_v1": [{"webhook": WEBHOOK}],
    "namespace_v1": [{}],
    "network_policy_v1": [{"spec": {"pod_selector": {}, "policy_types": ["Ingress"]}}],
    "persistent_volume_claim_v1": [{"spec": CLAIM}],
    "persistent_volume_v1": [
        {"spec": VOLUME | ON_A_NODE | {"persistent_volume_source": {"nfs": {"path": "/a", "server": "a"}}}}
    ],
    "pod_disruption_budget_v1": [{"spec": {"selector": {"match_labels": LABELS}}}],
    "pod_v1": [{"spec": template()["spec"]}],
    "priority_class_v1": [{"value": 5}],
    "replication_controller_v1": [{"spec": {"selector": LABELS, "template": template()}}],
    "resource_quota_v1": [{"spec": {"hard": {"pods": "5"}}}],
    "role_binding_v1": [BINDING, BINDING | {"subject": {"kind": "Group", "name": "team"}}],
    "role_v1": [{"rule": RULE}],
    "runtime_class_v1": [{"handler": "runc"}],
    "secret_v1": [
        {},
        {"data_wo": {"a": "1"}, "data_wo_revision": 1},
        {"binary_data_wo": {"a": "AA=="}, "binary_data_wo_revision": 1},
    ],
    "service_account_v1": [{}],
    "service_v1": [
        {"spec": {"port": PORT}},
        {"spec": {"port": PORT, "type": "NodePort", "session_affinity": "ClientIP"}},
        {"spec": {"port": PORT, "type": "LoadBalancer", "external_traffic_policy": "Local"}},
        {"spec": {"type": "ExternalName", "external_name": "db.example.com"}},
    ],
    "stateful_set_v1": [{"spec": WORKLOAD | {"service_name": "web"}}],
    "storage_class_v1": [{"storage_provisioner": "example.com/disk"}],
    "validating_webhook_configuration_v1": [{"webhook": WEBHOOK}],
}

AFFINITY = {"topology_key": "zone"}
AVERAGE = {"type": "AverageValue", "average_value": "5"}
METRIC = {"name": "cpu", "target": AVERAGE}
NAMED = {"name": "web"}
FIELD = {"field_ref": {"field_path": "metadata.name"}}
# By block, what the server demands beyond the provider.
NEEDED = {
    "match_expressions": EXPRESSION,
    "match_label_expressions": {"key": "zone", "values": ["a"]},
    "match_expression": {"scope_name": "PriorityClass", "operator": "In", "values": ["a"]},
    "match_fields": EXPRESSION | {"key": "metadata.name"},
    "node_selector_term": {"match_expressions": EXPRESSION},
    "required_during_scheduling_ignored_during_execution": AFFINITY
    | {"node_selector_term": {"match_expressions": EXPRESSION}},
    "pod_affinity_term": AFFINITY,
    "topology_spread_constraint": AFFINITY | {"label_selector": {"match_labels": LABELS}},
    "init_container": {"name": "first", "image": "web:1"},
    "liveness_probe": {"exec": {"command": ["true"]}},
    "readiness_probe": {"exec": {"command": ["true"]}},
    "startup_probe": {"exec": {"command": ["true"]}},
    "post_start": {"exec": {"command": ["true"]}},
    "pre_stop": {"exec": {"command": ["true"]}},
    "exec": {"command": ["true"]},
    "http_get": {"port": "80"},
    "http_header": {"name": "Accept"},
    "config_map_key_ref": NAMED | {"key": "a"},
    "secret_key_ref": NAMED | {"key": "a"},
    "field_ref": FIELD["field_ref"],
    "resource_field_ref": {"resource": "limits.cpu", "container_name": "web"},
    "volume_mount": NAMED,
    "ephemeral": {"volume_claim_template": {"spec": CLAIM}},
    "env_from": {"secret_ref": NAMED},
    "value_from": FIELD,
    "windows_options": {"gmsa_credential_spec": "a", "gmsa_credential_spec_name": "a", "run_as_username": "a"},
    **dict.fromkeys(
        ("controller_expand_secret_ref", "controller_publish_secret_ref"), NAMED | {"namespace": "default"}
    ),
    **dict.fromkeys(("node_publish_secret_ref", "node_stage_secret_ref"), NAMED | {"namespace": "default"}),
    **dict.fromkeys(("container_resource", "external", "object", "pods"), METRIC),
    "aggregation_rule": {"cluster_role_selectors": {"match_labels": LABELS}},
    "pod_failure_policy": {"rule": {"action": "Ignore", "on_exit_codes": {"operator": "In", "values": [3]}}},
    "items": {"key": "a", "path": "a"} | FIELD,
    "config_map": NAMED,
    "secret": NAMED | {"secret_name": "web"},
    "secret_ref": NAMED,
    "persistent_volume_claim": {"claim_name": "web"},
    "host_path": {"path": "/a"},
    "local": {"path": "/a"},
    "git_repo": {"repository": "a"},
    "flocker": {"dataset_name": "a"},
    "toleration": {"key": "zone"},
    "option": NAMED,
    "host_aliases": {"ip": "10.1.2.3"},
    "volume_claim_template": {"metadata": {"name": "data"}, "spec": CLAIM},
    "update_strategy": {"type": "RollingUpdate", "rolling_update": {"partition": 1}},
    "metric": {"type": "Resource", "resource": METRIC},
    "resource": METRIC | {"api_group": "example.com", "kind": "Bucket"},
    "target": AVERAGE,
    "scale_up": {"select_policy": "Max"},
    "scale_down": {"select_policy": "Max"},
    "policy": {"type": "Pods"},
    "backend": BACKEND,
    "path": {"backend": BACKEND, "path": "/a"},
    "service": BACKEND["service"],
    "ip_block": {"cidr": "10.0.0.0/8"},
    "ports": {"port": "2"},
    "on_exit_codes": {"operator": "In", "values": [3]},
    "on_pod_condition": {"type": "DisruptionTarget"},
    "rule": {
        "action": "Ignore",
        "api_groups": [""],
        "api_versions": ["v1"],
        "resources": ["pods"],
        "operations": ["CREATE"],
    },
}
SELECTED_BY_TYPE = {
    "resource": "Resource",
    "container_resource": "ContainerResource",
    "external": "External",
    "object": "Object",
    "pods": "Pods",
}
VOLUME_SOURCES = {
    *("aws_elastic_block_store", "azure_disk", "azure_file", "ceph_fs", "cinder", "csi", "fc", "flex_volume"),
    *("flocker", "gce_persistent_disk", "glusterfs", "host_path", "iscsi", "local", "nfs", "photon_persistent_disk"),
    *("quobyte", "rbd", "vsphere_volume"),
}
# Blocks of which the server takes only one.
EXCLUSIVE = [
    {"exec", "http_get", "tcp_socket", "grpc"},
    {"config_map_ref", "secret_ref"},
    {"on_exit_codes", "on_pod_condition"},
    {"field_ref", "resource_field_ref", "config_map_key_ref", "secret_key_ref"},
    {*SELECTED_BY_TYPE, "service"},
    VOLUME_SOURCES,
]

AMOUNTS = [{"cpu": "0.5", "memory": "1024Mi"}]
INT_OR_NAME = ["8080", "http", "0"]
SHARE = ["2", "50%", "0"]
# By attribute, or by its block and itself.
VALUES = {
    "metadata.name": [],
    "namespace": ["default"],
    "access_modes": [["ReadWriteOnce", "ReadOnlyMany"]],
    "action": ["FailJob", "Count"],
    "address_type": ["IPv4"],
    "addresses": [["10.1.2.4"]],
    "admission_review_versions": [["v1", "v1beta1"]],
    "api_version": ["v1", "apps/v1"],
    "subject.api_group": ["rbac.authorization.k8s.io"],
    "subject.kind": ["User"],
    "azure_disk.kind": ["Shared"],
    "data_disk_uri": ["https://example.com/a.vhd"],
    "average_value": ["1500m"],
    "binary_data": [{"a": "AAEC"}],
    "binary_data_wo": [{"a": "AAEC"}],
    "ca_bundle": [CERTIFICATE_REQUEST],
    "caching_mode": ["ReadOnly"],
    "capacity": [{"storage": "2Gi"}],
    "cidr": ["10.0.0.0/8"],
    "except": [["10.1.0.0/16"]],
    "cluster_ip": ["None"],
    "cluster_ips": [["None"]],
    "completion_mode": ["Indexed", "NonIndexed"],
    "concurrency_policy": ["Forbid"],
    "controller": ["example.com/other"],
    "default": AMOUNTS,
    "default_request": AMOUNTS,
    "max": AMOUNTS,
    "min": AMOUNTS,
    "max_limit_request_ratio": [{"cpu": "2"}],
    "hard": AMOUNTS,
    "limits": [{"memory": "1024Mi"}],
    "requests": [{"memory": "1024Mi"}, {"storage": "2Gi"}],
    "default_mode": ["0400", "0000"],
    "mode": ["0400", "0000"],
    "divisor": ["1m"],
    "dns_policy": ["Default"],
    "effect": ["NoExecute"],
    "expiration_seconds": [900],
    "external_ips": [["192.0.2.1", "192.0.2.2"]],
    "external_traffic_policy": ["Local", "Cluster"],
    "internal_traffic_policy": ["Local"],
    "failure_policy": ["Ignore"],
    "field_path": ["metadata.namespace"],
    "fs_group": ["5", "0"],
    "run_as_user": ["5", "0"],
    "run_as_group": ["5", "0"],
    "fs_group_change_policy": ["OnRootMismatch"],
    "health_check_node_port": [30002],
    "node_port": [30001],
    "host_ip": ["10.1.2.3"],
    "ip": ["10.1.2.4"],
    "load_balancer_ip": ["192.0.2.1"],
    "load_balancer_source_ranges": [["10.0.0.0/8", "192.0.2.0/24"]],
    "image_pull_policy": ["Always"],
    "ip_families": [["IPv4"]],
    "ip_family_policy": ["PreferDualStack"],
    "iqn": ["iqn.2001-04.com.example:disk"],
    "match_labels": [LABELS | {"tier": "front"}, LABELS],
    "labels": [LABELS | {"tier": "front"}],
    "selector": [LABELS],
    "match_policy": ["Exact"],
    "max_surge": SHARE,
    "max_unavailable": SHARE,
    "min_available": SHARE,
    "medium": ["Memory"],
    "mount_path": ["/a"],
    "device_path": ["/dev/a"],
    "mount_propagation": ["HostToContainer"],
    "nameservers": [["10.1.2.3"]],
    "node_affinity_policy": ["Ignore"],
    "node_taints_policy": ["Honor"],
    "non_resource_urls": [["/metrics"]],
    "operations": [["UPDATE", "CREATE"]],
    "operator": ["NotIn", "Exists"],
    "os.name": ["linux"],
    "path": ["/b", "b"],
    "items.path": ["b"],
    "service_account_token.path": ["b"],
    "path_type": ["Prefix"],
    "persistent_volume_reclaim_policy": ["Delete"],
    "reclaim_policy": ["Retain"],
    "pod_management_policy": ["Parallel"],
    "preemption_policy": ["Never"],
    "priority_class_name": ["system-node-critical"],
    "progress_deadline_seconds": [30],
    "protocol": ["UDP"],
    "reinvocation_policy": ["IfNeeded"],
    "replicas": ["3", "0"],
    "resource": ["limits.memory"],
    "restart_policy": ["OnFailure", "Always"],
    "schedule": ["@daily"],
    "scheme": ["HTTPS"],
    "scope": ["Cluster", "Namespaced"],
    "scope_name": ["PriorityClass"],
    "scopes": [["NotTerminating", "BestEffort"]],
    "select_policy": ["Min", "Disabled"],
    "session_affinity": ["ClientIP", "None"],
    "side_effects": ["NoneOnDryRun"],
    "size_limit": ["1024Mi", "0"],
    "status": ["False"],
    "sysctl.name": ["net.core.somaxconn"],
    "port": INT_OR_NAME,
    "target_port": INT_OR_NAME,
    "target.value": ["1500m"],
    "termination_message_policy": ["FallbackToLogsOnError"],
    "timezone": ["Etc/UTC"],
    "toleration_seconds": ["5", "0"],
    "ttl_seconds_after_finished": ["5", "0"],
    "policy_types": [["Egress", "Ingress"]],
    "registry": ["a:1"],
    "host_path.type": ["Directory"],
    "limit.type": ["Pod"],
    "policy.type": ["Percent"],
    "seccomp_profile.type": ["RuntimeDefault"],
    "spec.type": ["NodePort", "LoadBalancer"],
    "strategy.type": ["Recreate", "OnDelete", "RollingUpdate"],
    "update_strategy.type": ["OnDelete"],
    "target.type": ["AverageValue"],
    "metric.type": ["Resource"],
    "url": ["https://hook.example.com/a"],
    "volume_binding_mode": ["WaitForFirstConsumer"],
    "volume_lifecycle_modes": [["Ephemeral", "Persistent"]],
    "volume_mode": ["Block"],
    "webhook.name": ["other.example.com"],
    "when_deleted": ["Delete"],
    "when_scaled": ["Delete"],
    "when_unsatisfiable": ["ScheduleAnyway"],
}


def values(block, name, declared):
    """The values to try in an attribute: some that are set, and last the empty one of its type."""
    shape, member = (declared, None) if isinstance(declared, str) else declared
    usual, empty = {
        "string": ("b", ""),
        "number": (3, 0),
        "bool": (True, False),
        "map": ({"a": "b", "c": ""}, {}),
    }.get(shape) or ([3, 5] if member == "number" else ["c", "a", "b"], [])
    with_blank = [["a", "", "a"]] if usual == ["c", "a", "b"] else []
    known = VALUES.get(f"{block}.{name}", VALUES.get(name, [usual, *with_blank]))
    return [*([value for value in known if type(value) is type(usual)] or [usual]), empty] if known else []


def rivals(block):
    """The blocks that may not stand beside `block`."""
    return [other for group in EXCLUSIVE if block in group for other in group - {block}]


def is_walked_elsewhere(resource_type, path):
    """All workloads share the provider's code for the blocks of a Pod, and both kinds of container theirs."""
    in_pod = path[-3:-1] == ("template", "spec") or (resource_type == "pod_v1" and path[:-1] == ("spec",))
    if resource_type != "deployment_v1":
        return in_pod and path[-1] != "security_context"
    return path[-2:-1] == ("init_container",)
