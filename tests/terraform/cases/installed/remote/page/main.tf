variable "remote" {}
variable "name" {}
variable "namespace" {}

module "beside" {
  source    = "../account"
  name      = "${var.name}-beside"
  namespace = var.namespace
}

module "fetched" {
  source    = "${var.remote}//account?ref=v1"
  name      = "${var.name}-fetched"
  namespace = var.namespace
}

resource "kubernetes_config_map_v1" "page" {
  metadata {
    name      = var.name
    namespace = var.namespace
  }

  data = {
    title   = templatefile("${path.module}/title.tftpl", { name = var.name })
    folders = "${path.module} ${module.beside.folder} ${module.fetched.folder}"
  }
}
