# What the provider accepts and leaves out, and what it adds unasked.

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = "case-unsent"
  }
}

resource "kubernetes_service_v1" "inside" {
  metadata {
    name      = "inside"
    namespace = kubernetes_namespace_v1.this.id
  }

  spec {
    allocate_load_balancer_node_ports = false
    load_balancer_class               = "example.com/outer"
    port {
      port = 80
    }
  }
}

resource "kubernetes_network_policy_v1" "one_port" {
  metadata {
    name      = "one-port"
    namespace = kubernetes_namespace_v1.this.id
  }

  spec {
    policy_types = ["Egress"]
    pod_selector {}
    egress {
      ports {
        port     = 53
        end_port = 0
      }
    }
  }
}

resource "kubernetes_secret_v1" "write_only" {
  metadata {
    name      = "write-only"
    namespace = kubernetes_namespace_v1.this.id
  }

  data_wo          = { sent = "a" }
  data_wo_revision = 1
  binary_data_wo   = { unsent = "AA==" }
}

resource "kubernetes_secret_v1" "binary_write_only" {
  metadata {
    name      = "binary-write-only"
    namespace = kubernetes_namespace_v1.this.id
  }

  binary_data_wo          = { sent = "AA==" }
  binary_data_wo_revision = 1
  data                    = { unsent = "a" }
}

resource "kubernetes_stateful_set_v1" "blank_namespace" {
  metadata {
    name      = "blank-namespace"
    namespace = kubernetes_namespace_v1.this.id
  }

  wait_for_rollout = false

  spec {
    replicas     = 0
    service_name = "inside"
    selector {
      match_labels = { app = "db" }
    }
    template {
      metadata {
        labels = { app = "db" }
      }
      spec {
        container {
          name  = "db"
          image = "db:1"
        }
      }
    }
    volume_claim_template {
      metadata {
        name      = "data"
        namespace = ""
      }
      spec {
        access_modes = ["ReadWriteOnce"]
        resources {
          requests = { storage = "1Gi" }
        }
      }
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "bare" {
  metadata {
    name      = "bare"
    namespace = kubernetes_namespace_v1.this.id
  }

  spec {
    max_replicas = 2
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "absent"
    }
  }
}

resource "kubernetes_ingress_v1" "blank_rule" {
  metadata {
    name      = "blank-rule"
    namespace = kubernetes_namespace_v1.this.id
  }

  spec {
    default_backend {
      service {
        name = "inside"
        port {
          number = 80
        }
      }
    }
    rule {
      host = ""
    }
  }
}

resource "kubernetes_service_account_v1" "blank_secret" {
  metadata {
    name      = "blank-secret"
    namespace = kubernetes_namespace_v1.this.id
  }

  image_pull_secret {}
}

resource "kubernetes_deployment_v1" "blank_blocks" {
  metadata {
    name      = "blank-blocks"
    namespace = kubernetes_namespace_v1.this.id
  }

  wait_for_rollout = false

  spec {
    replicas = 0
    selector {
      match_labels = { app = "web" }
    }
    template {
      metadata {
        labels = { app = "web" }
      }
      spec {
        readiness_gate {
          condition_type = ""
        }
        container {
          name  = "web"
          image = "web:1"
          env {
            name = ""
          }
          env {
            name = "EMPTY"
          }
          liveness_probe {
            http_get {
              port = 80
              http_header {
                name = "Accept"
              }
            }
          }
        }
        volume {
          name = "all"
          projected {
            sources {
              downward_api {}
              secret {
                name = ""
              }
              config_map {
                name = "web"
              }
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_config_map_v1" "switched_off" {
  metadata {
    name      = "switched-off"
    namespace = kubernetes_namespace_v1.this.id
  }

  lifecycle {
    enabled = false
  }
}
