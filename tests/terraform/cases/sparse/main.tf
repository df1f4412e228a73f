# Empty blocks, zeros, and rare blocks with only what they require: where the provider's defaults show.

locals { namespace = kubernetes_namespace_v1.this.id }

resource "kubernetes_namespace_v1" "this" {
  metadata { name = "tf-compare-sparse" }
}

resource "kubernetes_deployment_v1" "volumes" {
  wait_for_rollout = false
  metadata {
    name      = "volumes"
    namespace = local.namespace
    labels    = {}
  }
  spec {
    replicas               = 0
    revision_history_limit = 0
    strategy { type = "Recreate" }
    selector {
      match_labels = { a = "volumes" }
    }
    template {
      metadata {
        labels = { a = "volumes" }
      }
      spec {
        termination_grace_period_seconds = 0
        enable_service_links             = false
        service_account_name             = ""
        security_context {}
        affinity {}
        dns_config {}
        container {
          name  = "a"
          image = "a"
          resources {}
          security_context {}
          lifecycle {}
          port {
            container_port = 1
          }
          liveness_probe {
            exec { command = ["a"] }
          }
        }
        container {
          name  = "b"
          image = "a"
          security_context {
            capabilities {}
            run_as_user = ""
            seccomp_profile {
              type              = "RuntimeDefault"
              localhost_profile = "a"
            }
          }
          readiness_probe {
            http_get { port = 1 }
          }
        }
        volume {
          name = "a"
          aws_elastic_block_store { volume_id = "a" }
        }
        volume {
          name = "b"
          azure_disk {
            caching_mode  = "None"
            data_disk_uri = "https://example.com/a"
            disk_name     = "a"
          }
        }
        volume {
          name = "c"
          azure_file {
            secret_name      = "a"
            share_name       = "a"
            secret_namespace = "a"
          }
        }
        volume {
          name = "d"
          cinder { volume_id = "a" }
        }
        volume {
          name = "e"
          fc {
            lun          = 0
            target_ww_ns = ["a", "b", "c"]
          }
        }
        volume {
          name = "f"
          flex_volume {
            driver = "a"
            secret_ref {
              name      = "a"
              namespace = "a"
            }
          }
        }
        volume {
          name = "g"
          gce_persistent_disk { pd_name = "a" }
        }
        volume {
          name = "h"
          iscsi {
            iqn           = "iqn.2000-01.com.example:a"
            target_portal = "a"
          }
        }
        volume {
          name = "i"
          rbd {
            ceph_monitors = ["a", "b", "c"]
            rbd_image     = "a"
          }
        }
        volume {
          name = "j"
          host_path {
            path = "/a"
            type = ""
          }
        }
        volume {
          name = "k"
          secret {
            secret_name = "a"
            optional    = true
            items {
              key  = "a"
              path = "a"
            }
          }
        }
        volume {
          name = "l"
          downward_api {
            items {
              path = "a"
              field_ref { field_path = "metadata.name" }
            }
          }
        }
        volume { name = "m" }
      }
    }
  }
}

resource "kubernetes_deployment_v1" "windows" {
  wait_for_rollout = false
  metadata {
    name      = "windows"
    namespace = local.namespace
  }
  spec {
    replicas = 0
    strategy {}
    selector {
      match_labels = { a = "windows" }
    }
    template {
      metadata {
        labels = { a = "windows" }
      }
      spec {
        security_context {
          windows_options {
            gmsa_credential_spec      = "{}"
            gmsa_credential_spec_name = "a"
            run_as_username           = "a"
          }
        }
        container {
          name  = "a"
          image = "a"
        }
      }
    }
  }
}

resource "kubernetes_stateful_set" "db" {
  for_each         = toset(["OnDelete", "RollingUpdate"])
  wait_for_rollout = false
  metadata {
    name      = lower(each.key)
    namespace = local.namespace
  }
  spec {
    service_name = "db"
    replicas     = 0
    update_strategy { type = each.key }
    selector {
      match_labels = { a = each.key }
    }
    template {
      metadata {
        labels = { a = each.key }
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

resource "kubernetes_daemon_set_v1" "agent" {
  wait_for_rollout = false
  metadata {
    name      = "agent"
    namespace = local.namespace
  }
  spec {
    strategy { type = "OnDelete" }
    selector {
      match_labels = { a = "agent" }
    }
    template {
      metadata {
        labels = { a = "agent" }
      }
      spec {
        node_selector = { "example.com/none" = "x" }
        container {
          name  = "a"
          image = "a"
        }
      }
    }
  }
}

resource "kubernetes_job" "idle" {
  wait_for_completion = false
  metadata {
    name      = "idle"
    namespace = local.namespace
    labels    = { a = "b" }
  }
  spec {
    parallelism = 0
    template {
      metadata {}
      spec {
        restart_policy = "OnFailure"
        node_selector  = { "example.com/none" = "x" }
        container {
          name  = "a"
          image = "a"
        }
      }
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "up" {
  metadata {
    name      = "up"
    namespace = local.namespace
  }
  spec {
    max_replicas = 2
    min_replicas = 0
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "none"
    }
    behavior {
      scale_up {
        select_policy = "Max"
        policy {
          type           = "Percent"
          value          = 10
          period_seconds = 1
        }
      }
    }
  }
}

resource "kubernetes_network_policy_v1" "deny" {
  metadata {
    name      = "deny"
    namespace = local.namespace
  }
  spec {
    pod_selector {}
    policy_types = ["Ingress"]
    ingress {
      ports {}
      from {
        pod_selector {}
      }
    }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "all" {
  metadata {
    name      = "all"
    namespace = local.namespace
  }
  spec {
    min_available = 0
    selector {}
  }
}

resource "kubernetes_service_account_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = local.namespace
  }
  automount_service_account_token = false
}

resource "kubernetes_secret_v1" "empty" {
  metadata {
    name      = "empty"
    namespace = local.namespace
  }
  data = { blank = "" }
}

resource "kubernetes_config_map_v1" "empty" {
  metadata {
    name      = "empty"
    namespace = local.namespace
  }
  data = {}
}

resource "kubernetes_resource_quota_v1" "empty" {
  metadata {
    name      = "empty"
    namespace = local.namespace
  }
}

resource "kubernetes_ingress_v1" "bare" {
  metadata {
    name      = "bare"
    namespace = local.namespace
  }
  spec {
    rule { host = "a.example.com" }
    tls { secret_name = "a" }
  }
}
