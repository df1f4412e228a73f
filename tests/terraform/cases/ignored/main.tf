# Others change what the configuration ignores, as others.json says. The conversion must give their values.

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name   = "case-ignored"
    labels = { stage = "first", owner = "first" }
  }

  lifecycle {
    ignore_changes = [metadata[0].labels["stage"], metadata[0].annotations]
  }
}

resource "kubernetes_secret_v1" "db" {
  metadata {
    name      = "db"
    namespace = kubernetes_namespace_v1.this.id
  }

  data = { password = "placeholder" }

  lifecycle {
    ignore_changes = [data]
  }
}

resource "kubernetes_service_account_v1" "web" {
  metadata {
    name      = "web"
    namespace = kubernetes_namespace_v1.this.id
  }

  lifecycle {
    ignore_changes = [automount_service_account_token]
  }
}

resource "kubernetes_deployment_v1" "fields" {
  metadata {
    name      = "fields"
    namespace = kubernetes_namespace_v1.this.id
  }

  wait_for_rollout = false

  spec {
    replicas = 1
    selector {
      match_labels = { app = "fields" }
    }
    template {
      metadata {
        labels = { app = "fields" }
      }
      spec {
        container {
          name  = "web"
          image = "web:1"
          env {
            name  = "FIRST"
            value = "1"
          }
        }
      }
    }
  }

  lifecycle {
    ignore_changes = [
      spec[0].replicas,
      spec[0].template[0].spec[0].container[0].image,
      spec[0].template[0].spec[0].container[0].env,
    ]
  }
}

resource "kubernetes_deployment_v1" "all" {
  metadata {
    name      = "all"
    namespace = kubernetes_namespace_v1.this.id
  }

  wait_for_rollout = false

  spec {
    replicas = 0
    selector {
      match_labels = { app = "all" }
    }
    template {
      metadata {
        labels = { app = "all" }
      }
      spec {
        container {
          name  = "web"
          image = "web:1"
        }
        volume {
          name = "scratch"
          empty_dir {}
        }
      }
    }
  }

  lifecycle {
    ignore_changes = all
  }
}

resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "case-ignored", namespace = "default" }
    data       = { mode = "placeholder", kept = "first" }
  }

  lifecycle {
    ignore_changes = all
  }
}
