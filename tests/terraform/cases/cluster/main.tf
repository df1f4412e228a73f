# Access, storage, configuration and admission.

locals {
  namespace = kubernetes_namespace.this.metadata.0.name
  letters   = ["a", "b", "c", "d", "e"]
}

resource "kubernetes_namespace" "this" {
  metadata {
    name   = "tf-compare-cluster"
    labels = { Team = "a" }
  }
}

resource "kubernetes_config_map" "settings" {
  metadata {
    name      = "settings"
    namespace = local.namespace
  }
  data        = { snake_key = true, empty = "" }
  binary_data = { raw = "/w==" }
}

resource "kubernetes_secret" "login" {
  metadata {
    name      = "login"
    namespace = local.namespace
  }
  data        = { user = "é", pin = 1234 }
  binary_data = { raw = "/w==" }
  immutable   = false
}

resource "kubernetes_secret_v1" "write_only" {
  metadata {
    name      = "write-only"
    namespace = local.namespace
  }
  data_wo          = { user = "a" }
  data_wo_revision = 1
}

resource "kubernetes_service_account" "robot" {
  metadata {
    name      = "robot"
    namespace = local.namespace
  }
  dynamic "image_pull_secret" {
    for_each = local.letters
    content { name = image_pull_secret.value }
  }
  dynamic "secret" {
    for_each = local.letters
    content { name = secret.value }
  }
}

resource "kubernetes_role" "reader" {
  metadata {
    name      = "reader"
    namespace = local.namespace
  }
  rule {
    api_groups     = ["", "apps", "batch"]
    resources      = ["pods", "jobs", "services"]
    resource_names = local.letters
    verbs          = ["get", "list", "watch"]
  }
}

resource "kubernetes_role_binding" "reader" {
  metadata {
    name      = "reader"
    namespace = local.namespace
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = kubernetes_role.reader.metadata[0].name
  }
  subject {
    kind = "Group"
    name = "readers"
  }
  subject {
    kind      = "User"
    name      = "a"
    namespace = ""
  }
  subject {
    kind      = "ServiceAccount"
    name      = "robot"
    api_group = ""
  }
}

resource "kubernetes_cluster_role" "probe" {
  metadata { name = "tf-compare-probe" }
  rule {
    non_resource_urls = ["/b", "/a"]
    verbs             = ["post", "get", "put"]
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}

resource "kubernetes_cluster_role_v1" "sum" {
  metadata { name = "tf-compare-sum" }
  aggregation_rule {
    cluster_role_selectors {
      match_labels = { tf-compare = "yes" }
    }
  }
}

resource "kubernetes_cluster_role_binding" "probe" {
  metadata { name = "tf-compare-probe" }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = kubernetes_cluster_role.probe.id
  }
  subject {
    kind      = "ServiceAccount"
    name      = "robot"
    namespace = local.namespace
  }
}

resource "kubernetes_limit_range" "limits" {
  metadata {
    name      = "limits"
    namespace = local.namespace
  }
  spec {
    limit {
      type                    = "Container"
      default                 = { cpu = "200m" }
      max_limit_request_ratio = { cpu = 4 }
    }
  }
}

resource "kubernetes_resource_quota" "quota" {
  metadata {
    name      = "quota"
    namespace = local.namespace
  }
  spec {
    hard   = { pods = 10 }
    scopes = ["NotTerminating", "NotBestEffort", "PriorityClass"]
    scope_selector {
      match_expression {
        scope_name = "PriorityClass"
        operator   = "In"
        values     = local.letters
      }
    }
  }
}

resource "kubernetes_priority_class" "low" {
  metadata { name = "tf-compare-low" }
  value = 0
}

resource "kubernetes_runtime_class_v1" "sandbox" {
  metadata { name = "tf-compare" }
  handler = "sandbox"
}

resource "kubernetes_storage_class" "slow" {
  metadata { name = "tf-compare" }
  storage_provisioner = "example.com/none"
  parameters          = { fsType = "ext4" }
  mount_options       = local.letters
  volume_binding_mode = "WaitForFirstConsumer"
  allowed_topologies {
    match_label_expressions {
      key    = "zone"
      values = local.letters
    }
  }
}

resource "kubernetes_csi_driver_v1" "driver" {
  metadata { name = "tf-compare.example.com" }
  spec {
    attach_required        = false
    volume_lifecycle_modes = ["Persistent", "Ephemeral"]
  }
}

resource "kubernetes_persistent_volume" "disk" {
  for_each = toset(["local", "rbd", "csi", "fc", "azure", "gluster", "ceph"])
  metadata {
    name = "tf-compare-${each.key}"
  }
  spec {
    capacity           = { storage = "1Gi" }
    access_modes       = ["ReadWriteOnce", "ReadOnlyMany"]
    mount_options      = each.key == "csi" ? local.letters : null
    storage_class_name = "tf-compare-manual"
    claim_ref { name = "none" }
    node_affinity {
      required {
        node_selector_term {
          match_expressions {
            key      = "zone"
            operator = "In"
            values   = local.letters
          }
        }
      }
    }
    persistent_volume_source {
      dynamic "local" {
        for_each = each.key == "local" ? [1] : []
        content { path = "/srv" }
      }
      dynamic "rbd" {
        for_each = each.key == "rbd" ? [1] : []
        content {
          ceph_monitors = local.letters
          rbd_image     = "a"
        }
      }
      dynamic "csi" {
        for_each = each.key == "csi" ? [1] : []
        content {
          driver        = "example.com"
          volume_handle = "a"
          node_stage_secret_ref {
            name      = "a"
            namespace = "b"
          }
        }
      }
      dynamic "fc" {
        for_each = each.key == "fc" ? [1] : []
        content {
          target_ww_ns = local.letters
          lun          = 0
        }
      }
      dynamic "azure_disk" {
        for_each = each.key == "azure" ? [1] : []
        content {
          caching_mode  = "None"
          data_disk_uri = "https://example.com/a"
          disk_name     = "a"
        }
      }
      dynamic "glusterfs" {
        for_each = each.key == "gluster" ? [1] : []
        content {
          endpoints_name = "a"
          path           = "a"
        }
      }
      dynamic "ceph_fs" {
        for_each = each.key == "ceph" ? [1] : []
        content { monitors = local.letters }
      }
    }
  }
}

resource "kubernetes_persistent_volume_claim" "data" {
  wait_until_bound = false
  metadata {
    name      = "data"
    namespace = local.namespace
  }
  spec {
    access_modes       = ["ReadWriteOnce"]
    storage_class_name = kubernetes_storage_class.slow.id
    resources {
      requests = { storage = "1024Mi" }
    }
    selector {
      match_labels = { a = "b" }
    }
  }
}

resource "kubernetes_api_service_v1" "local" {
  metadata { name = "v1.tf-compare.example.com" }
  spec {
    group                  = "tf-compare.example.com"
    version                = "v1"
    group_priority_minimum = 1
    version_priority       = 1
  }
}

resource "kubernetes_validating_webhook_configuration_v1" "check" {
  metadata { name = "tf-compare" }
  webhook {
    name                      = "a.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      ca_bundle = "text"
      service {
        name      = "a"
        namespace = local.namespace
      }
    }
    rule {
      api_groups   = ["none.example.com"]
      api_versions = ["v1"]
      operations   = ["UPDATE", "CREATE"]
      resources    = ["things"]
    }
  }
}

resource "kubernetes_mutating_webhook_configuration" "change" {
  metadata { name = "tf-compare" }
  webhook {
    name                      = "a.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      service {
        name      = "a"
        namespace = local.namespace
        path      = "/a"
      }
    }
    object_selector {
      match_labels = { a = "b" }
    }
    rule {
      api_groups   = ["none.example.com"]
      api_versions = ["v1"]
      operations   = ["CREATE"]
      resources    = ["things"]
    }
  }
}

resource "kubernetes_validating_admission_policy_v1" "policy" {
  metadata = { name = "tf-compare" }
  spec = {
    failure_policy    = "Fail"
    audit_annotations = [{ key = "a", value_expression = "'b'" }]
    validations       = [{ expression = "true", message = "no", reason = "Invalid" }]
    match_constraints = {
      resource_rules     = [{ api_groups = ["none.example.com"], api_versions = ["v1"], operations = ["CREATE"], resources = ["things"] }]
      namespace_selector = { match_expressions = [{ key = "a", operator = "In", values = local.letters }] }
      object_selector    = { label_selector = { match_labels = { a = "b" } } }
    }
  }
}
