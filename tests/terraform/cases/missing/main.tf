# One failure names all that only an apply gives, and nothing of what is switched off or not needed.

resource "random_password" "login" {
  length = 8
}

resource "random_integer" "port" {
  for_each = toset(["http", "admin"])
  min      = 1024
  max      = 9999
}

resource "random_pet" "switched_off" {
  count = 0
}

resource "random_pet" "not_needed" {}

data "kubernetes_namespace_v1" "system" {
  metadata {
    name = "kube-system"
  }
}

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = "case-missing"
  }
}

resource "kubernetes_secret_v1" "login" {
  metadata {
    name      = "login"
    namespace = kubernetes_namespace_v1.this.id
  }

  data = {
    url  = "https://${try(random_pet.switched_off[0].id, "admin")}:${random_password.login.result}@example.com"
    name = merge({ other = random_pet.not_needed.id }, { own = "login" }).own
  }
}

resource "kubernetes_service_v1" "web" {
  metadata {
    name      = "web"
    namespace = kubernetes_namespace_v1.this.id
    labels    = { for key, text in data.kubernetes_namespace_v1.system.metadata[0].labels : "system" => text }
  }

  spec {
    dynamic "port" {
      for_each = random_integer.port
      content {
        name = port.key
        port = port.value.result
      }
    }
  }
}
