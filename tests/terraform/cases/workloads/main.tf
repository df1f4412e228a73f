# Every kind that holds a Pod, once with little set and once with much.

locals {
  namespace = kubernetes_namespace_v1.this.id
  labels    = { App = "shop" }
  nowhere   = { "example.com/none" = "x" }
}

resource "kubernetes_namespace_v1" "this" {
  metadata { name = "tf-compare-workloads" }
}

resource "kubernetes_deployment" "full" {
  wait_for_rollout = false
  metadata {
    name        = "full"
    namespace   = local.namespace
    labels      = local.labels
    annotations = { count = 1.50, gone = null }
  }
  spec {
    replicas          = 2
    min_ready_seconds = 0
    paused            = false
    strategy {
      rolling_update { max_surge = "1" }
    }
    selector {
      match_labels = local.labels
      match_expressions {
        key      = "App"
        operator = "In"
        values   = ["shop", "a", "b", "c", "a"]
      }
    }
    template {
      metadata { labels = local.labels }
      spec {
        node_selector       = local.nowhere
        host_ipc            = false
        priority_class_name = ""
        security_context {
          run_as_user         = "1000"
          fs_group            = 0
          supplemental_groups = [1, 2, 3, 40, 500]
          seccomp_profile {}
          sysctl {
            name  = "kernel.shm_rmid_forced"
            value = "0"
          }
        }
        image_pull_secrets { name = "pull" }
        host_aliases {
          ip        = "10.0.0.1"
          hostnames = ["b", "a"]
        }
        dns_config {
          nameservers = ["10.0.0.2"]
          option { name = "edns0" }
        }
        readiness_gate { condition_type = "example.com/ready" }
        toleration {
          key                = "a"
          value              = "b"
          effect             = "NoExecute"
          toleration_seconds = 0
        }
        toleration { operator = "Exists" }
        topology_spread_constraint {
          topology_key     = "zone"
          match_label_keys = ["a", "b", "c", "d"]
          label_selector { match_labels = local.labels }
        }
        affinity {
          node_affinity {
            required_during_scheduling_ignored_during_execution {
              node_selector_term {
                match_expressions {
                  key      = "zone"
                  operator = "In"
                  values   = ["a", "b", "c", "d"]
                }
              }
            }
            preferred_during_scheduling_ignored_during_execution {
              weight = 1
              preference {
                match_fields {
                  key      = "metadata.name"
                  operator = "In"
                  values   = ["a"]
                }
              }
            }
          }
          pod_anti_affinity {
            required_during_scheduling_ignored_during_execution {
              topology_key = "zone"
              namespaces   = ["a", "b", "c", "d"]
              namespace_selector {}
              label_selector { match_labels = local.labels }
            }
          }
        }
        init_container {
          name           = "side"
          image          = "side:1"
          restart_policy = "Always"
          command        = ["sh", "", 1]
        }
        container {
          name  = "web"
          image = "web:1"
          args  = []
          port {
            container_port = "80"
            name           = "http"
          }
          env {
            name  = "EMPTY"
            value = ""
          }
          env {
            name  = "NUMBER"
            value = 5
          }
          env {
            name = "MAP"
            value_from {
              config_map_key_ref {
                name = "a"
                key  = "b"
              }
            }
          }
          env {
            name = "SECRET"
            value_from {
              secret_key_ref {
                name = "a"
                key  = "b"
              }
            }
          }
          env {
            name = "FIELD"
            value_from {
              field_ref { field_path = "metadata.name" }
            }
          }
          env {
            name = "CPU"
            value_from {
              resource_field_ref {

                resource = "limits.cpu"
              }
            }
          }
          env_from {
            prefix = "A"
            config_map_ref { name = "a" }
          }
          env_from {
            secret_ref { name = "a" }
          }
          resources {
            limits   = { cpu = 0.5, memory = "1024Mi" }
            requests = {}
          }
          security_context {
            run_as_group = 0
            capabilities { drop = ["NET_RAW", "ALL"] }
            se_linux_options { level = "s0" }
          }
          liveness_probe {
            initial_delay_seconds = 0
            http_get {
              port = "http"
              http_header {
                name  = "A"
                value = "b"
              }
            }
          }
          readiness_probe {
            tcp_socket { port = "80" }
            tcp_socket { port = 81 }
          }
          startup_probe {
            grpc { port = 90 }
          }
          lifecycle {
            pre_stop {
              exec { command = ["true"] }
            }
            post_start {
              http_get {
                port = 80
                path = "/up"
              }
            }
          }
          volume_mount {
            name       = "empty"
            mount_path = "/empty"
            read_only  = false
            sub_path   = ""
          }
        }
        volume {
          name = "empty"
          empty_dir {}
        }
        volume {
          name = "memory"
          empty_dir {
            medium     = "Memory"
            size_limit = "1Gi"
          }
        }
        volume {
          name = "map"
          config_map {
            name         = "a"
            default_mode = "0755"
            items {
              key  = "a"
              path = "a"
              mode = "0400"
            }
          }
        }
        volume {
          name = "secret"
          secret { secret_name = "a" }
        }
        volume {
          name = "host"
          host_path { path = "/srv" }
        }
        volume {
          name = "claim"
          persistent_volume_claim { claim_name = "a" }
        }
        volume {
          name = "local"
          local { path = "/srv" }
        }
        volume {
          name = "csi"
          csi {
            driver            = "example.com"
            volume_attributes = { someKey = "a" }
          }
        }
        volume {
          name = "nfs"
          nfs {
            server = "nfs"
            path   = "/"
          }
        }
        volume {
          name = "downward"
          downward_api {
            items {
              path = "name"
              field_ref { field_path = "metadata.name" }
            }
          }
        }
        volume {
          name = "ephemeral"
          ephemeral {
            volume_claim_template {
              metadata { labels = local.labels }
              spec {
                access_modes       = ["ReadWriteOnce"]
                storage_class_name = "tf-compare-none"
                resources {
                  requests = { storage = "1Gi" }
                }
              }
            }
          }
        }
        volume {
          name = "projected"
          projected {
            sources {
              service_account_token { path = "token" }
              config_map { name = "a" }
              config_map { name = "b" }
              secret { name = "c" }
              downward_api {
                items {
                  path = "name"
                  field_ref { field_path = "metadata.name" }
                }
              }
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_daemonset" "agent" {
  wait_for_rollout = false
  metadata {
    name      = "agent"
    namespace = local.namespace
  }
  spec {
    selector {
      match_labels = { App = "agent" }
    }
    strategy {
      rolling_update { max_unavailable = "10%" }
    }
    template {
      metadata {
        labels = { App = "agent" }
      }
      spec {
        node_selector = local.nowhere
        container {
          name  = "a"
          image = "a"
        }
      }
    }
  }
}

resource "kubernetes_stateful_set_v1" "db" {
  for_each         = toset(["plain", "rolling"])
  wait_for_rollout = false
  metadata {
    name      = each.key
    namespace = local.namespace
  }
  spec {
    service_name = "db"
    replicas     = 0
    selector {
      match_labels = { App = each.key }
    }
    dynamic "update_strategy" {
      for_each = each.key == "rolling" ? [1] : []
      content {
        rolling_update { partition = 1 }
      }
    }
    persistent_volume_claim_retention_policy { when_deleted = "Delete" }
    template {
      metadata {
        labels = { App = each.key }
      }
      spec {
        container {
          name  = "a"
          image = "a"
        }
      }
    }
    volume_claim_template {
      metadata { name = "data" }
      spec {
        access_modes       = ["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany"]
        storage_class_name = ""
        resources {
          requests = { storage = "1Gi" }
        }
      }
    }
  }
}

resource "kubernetes_replication_controller_v1" "old" {
  metadata {
    name      = "old"
    namespace = local.namespace
  }
  spec {
    replicas = 0
    selector = { App = "old" }
    template {
      metadata {
        labels = { App = "old" }
      }
      spec {
        container {
          name  = "a"
          image = "a"
        }
      }
    }
  }
}

resource "kubernetes_job_v1" "once" {
  for_each            = toset(["NonIndexed", "Indexed"])
  wait_for_completion = false
  metadata {
    name      = lower(each.key)
    namespace = local.namespace
  }
  spec {
    completion_mode            = each.key
    parallelism                = 2
    ttl_seconds_after_finished = "100"
    pod_failure_policy {
      rule {
        action = "Ignore"
        on_pod_condition { type = "DisruptionTarget" }
      }
      rule {
        action = "FailJob"
        on_exit_codes {
          container_name = "a"
          operator       = "In"
          values         = [1, 2]
        }
      }
    }
    template {
      metadata {}
      spec {
        node_selector = local.nowhere
        container {
          name  = "a"
          image = "a"
        }
      }
    }
  }
}

resource "kubernetes_cron_job_v1" "nightly" {
  metadata {
    name      = "nightly"
    namespace = local.namespace
  }
  spec {
    schedule                  = "0 0 29 2 *"
    timezone                  = "Etc/UTC"
    starting_deadline_seconds = 0
    failed_jobs_history_limit = 0
    job_template {
      metadata {}
      spec {
        backoff_limit = 0
        template {
          metadata {}
          spec {
            container {
              name  = "a"
              image = "a"
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_default_service_account_v1" "this" {
  metadata { namespace = local.namespace }
  image_pull_secret { name = "pull" }
}

resource "kubernetes_pod_v1" "single" {
  target_state = ["Pending"]
  metadata {
    name      = "single"
    namespace = local.namespace
  }
  spec {
    service_account_name            = kubernetes_default_service_account_v1.this.metadata[0].name
    scheduler_name                  = "none"
    automount_service_account_token = false
    # Stated here, since the server would copy the account's from a cache that may lag behind.
    image_pull_secrets { name = "pull" }
    container {
      name  = "a"
      image = "a"
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v1" "first" {
  metadata {
    name      = "first"
    namespace = local.namespace
  }
  spec {
    max_replicas                      = 3
    target_cpu_utilization_percentage = 55
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "a"
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler" "unversioned" {
  metadata {
    name      = "unversioned"
    namespace = local.namespace
  }
  spec {
    max_replicas                      = 3
    target_cpu_utilization_percentage = 55
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "b"
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "second" {
  metadata {
    name      = "second"
    namespace = local.namespace
  }
  spec {
    max_replicas                      = 3
    target_cpu_utilization_percentage = 55
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "c"
    }
    metric {
      type = "Resource"

      resource {
        name = "cpu"
        target {
          type                = "Utilization"
          average_utilization = 60
          average_value       = "1"
        }
      }
    }
    metric {
      type = "External"
      external {
        metric {
          name = "queue"
          selector { match_labels = local.labels }
        }
        target {
          type  = "Value"
          value = "10"
        }
      }
    }
    behavior {
      scale_down {
        select_policy = "Min"
        policy {
          type           = "Pods"
          value          = 1
          period_seconds = 60
        }
      }
    }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "budget" {
  for_each = { number = "1", share = "50%" }
  metadata {
    name      = each.key
    namespace = local.namespace
  }
  spec {
    max_unavailable = each.value
    selector {
      match_labels = { App = each.key }
    }
  }
}
