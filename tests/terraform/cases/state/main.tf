# What only an apply gives comes from a state that is older than the configuration.

variable "port" { default = 8080 }
variable "image" { default = "web:2" }
variable "train" { default = "autumn" }

resource "random_password" "login" {
  length = 8
}

resource "random_id" "slot" {
  for_each    = toset(["a.b", "c"])
  byte_length = 2
}

resource "random_integer" "unused" {
  count = 0
  min   = 1
  max   = 2
}

resource "random_shuffle" "zones" {
  input = ["east", "west", "north"]
}

resource "terraform_data" "release" {
  input = { train = var.train, ports = [1, 2] }
}

data "kubernetes_service_v1" "api" {
  metadata {
    name = "kubernetes"
  }
}

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = "case-state"
  }
}

resource "kubernetes_secret_v1" "login" {
  metadata {
    generate_name = "login-"
    namespace     = kubernetes_namespace_v1.this.id
  }

  data = { password = random_password.login.result, hash = bcrypt(random_password.login.result) }

  lifecycle {
    ignore_changes = [data]
  }
}

resource "kubernetes_service_v1" "web" {
  metadata {
    name      = "web"
    namespace = kubernetes_namespace_v1.this.id
  }

  spec {
    port {
      port = var.port
    }
  }
}

resource "kubernetes_deployment_v1" "web" {
  metadata {
    name      = "web"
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
        container {
          name  = "web"
          image = var.image
        }
      }
    }
  }
}

resource "kubernetes_config_map_v1" "slot" {
  for_each = random_id.slot

  metadata {
    name      = "slot-${each.value.hex}"
    namespace = kubernetes_namespace_v1.this.id
  }

  data = {
    service  = "${kubernetes_service_v1.web.spec[0].cluster_ip}:${kubernetes_service_v1.web.spec[0].port[0].port}"
    ports    = jsonencode(data.kubernetes_service_v1.api.spec[0].port)
    label    = jsonencode(lookup(data.kubernetes_service_v1.api.metadata[0].labels, "tier", 1))
    secret   = kubernetes_secret_v1.login.metadata[0].name
    release  = jsonencode(terraform_data.release.output)
    zones    = join(",", random_shuffle.zones.result)
    unused   = jsonencode([length(random_integer.unused), one(random_integer.unused[*].result)])
    whole    = jsonencode(each.value)
    strategy = kubernetes_deployment_v1.web.spec[0].strategy[0].type
  }
}
