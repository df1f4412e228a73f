variable "name" {}

variable "namespace" {}

variable "settings" {}

variable "owner" {
  default  = "nobody"
  nullable = false
}

resource "kubernetes_config_map_v1" "this" {
  metadata {
    name      = var.name
    namespace = var.namespace
  }
  data = { settings = yamlencode(var.settings), owner = var.owner, folder = path.module }
}

output "name" {
  value = kubernetes_config_map_v1.this.metadata[0].name
}
