# Modules that `init` installs from git: repeated, nested, and one that holds no object.

variable "remote" {}

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = "case-installed"
  }
}

module "page" {
  source   = "${var.remote}//page?ref=v1"
  for_each = toset(["blog", "shop"])

  remote    = var.remote
  name      = "${module.names.prefix}-${each.key}"
  namespace = kubernetes_namespace_v1.this.id
}

module "names" {
  source = "${var.remote}//names?ref=v1"
}
