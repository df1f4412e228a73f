# Services, and what routes to them.

locals {
  namespace = kubernetes_namespace_v1.this.metadata[0].name
  addresses = [for last in range(1, 6) : "192.0.2.${last}"]
}

resource "kubernetes_namespace_v1" "this" {
  metadata { name = "tf-compare-network" }
}

resource "kubernetes_service" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
  }
  spec {
    selector         = { App = "web" }
    external_ips     = local.addresses
    session_affinity = "ClientIP"
    session_affinity_config {
      client_ip { timeout_seconds = 60 }
    }
    port {
      name        = "a"
      port        = 80
      target_port = "8080"
    }
    port {
      name         = "b"
      port         = 81
      target_port  = "http"
      app_protocol = "http"
    }
    port {
      name      = "c"
      port      = 53
      protocol  = "UDP"
      node_port = 0
    }
  }
}

resource "kubernetes_service_v1" "balanced" {
  wait_for_load_balancer = false
  metadata {
    name      = "balanced"
    namespace = local.namespace
  }
  spec {
    type                              = "LoadBalancer"
    allocate_load_balancer_node_ports = false
    load_balancer_source_ranges       = formatlist("%s/32", local.addresses)
    port { port = 80 }
  }
}

resource "kubernetes_service_v1" "headless" {
  metadata {
    name      = "headless"
    namespace = local.namespace
  }
  spec {
    cluster_ip                  = "None"
    publish_not_ready_addresses = true
    selector                    = { App = "db" }
  }
}

resource "kubernetes_service_v1" "alias" {
  metadata {
    name      = "alias"
    namespace = local.namespace
  }
  spec {
    type          = "ExternalName"
    external_name = "example.com"
  }
}

resource "kubernetes_endpoints" "outside" {
  metadata {
    name      = "outside"
    namespace = local.namespace
  }
  dynamic "subset" {
    for_each = [1, 2, 3, 4]
    content {
      dynamic "address" {
        for_each = local.addresses
        content { ip = address.value }
      }
      dynamic "not_ready_address" {
        for_each = subset.value == 1 ? [1] : []
        content {
          ip       = "192.0.2.9"
          hostname = "late"
        }
      }
      dynamic "port" {
        for_each = ["a", "b", "c"]
        content {
          name = port.value
          port = subset.value * 100 + port.key
        }
      }
    }
  }
}

resource "kubernetes_endpoint_slice_v1" "outside" {
  metadata {
    name      = "outside"
    namespace = local.namespace
  }
  address_type = "IPv4"
  endpoint {
    addresses = ["192.0.2.1"]
    condition { ready = true }
    target_ref { name = "a" }
  }
  endpoint {
    addresses = ["192.0.2.2"]
    condition {}
    zone = "a"
  }
  port {
    name         = "a"
    port         = "80"
    app_protocol = "http"
    protocol     = "UDP"
  }
}

resource "kubernetes_ingress_class" "edge" {
  metadata { name = "tf-compare" }
  spec {
    controller = "example.com/edge"
    parameters {
      kind = "Settings"
      name = "a"
    }
  }
}

resource "kubernetes_ingress_v1" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
  }
  spec {
    ingress_class_name = kubernetes_ingress_class.edge.id
    default_backend {
      service {
        name = "web"
        port { name = "a" }
      }
    }
    tls {
      hosts       = ["b.example.com", "a.example.com"]
      secret_name = "tls"
    }
    rule {
      host = "a.example.com"
      http {
        path {
          path = "/"
          backend {
            service {
              name = kubernetes_service.web.metadata.0.name
              port { number = kubernetes_service.web.spec.0.port.0.port }
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_network_policy" "web" {
  metadata {
    name      = "web"
    namespace = local.namespace
  }
  spec {
    pod_selector {}
    policy_types = ["Ingress", "Egress"]
    ingress {}
    egress {
      ports {
        port     = "53"
        protocol = "UDP"
      }
      ports { port = "http" }
      ports {
        port     = 1000
        end_port = 2000
      }
      to {
        namespace_selector {}
      }
      to {
        ip_block {
          cidr   = "192.0.2.0/24"
          except = ["192.0.2.8/30"]
        }
      }
    }
  }
}
