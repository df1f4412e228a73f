# Version 2 of the Helm provider, in which `set` is a set of blocks.

terraform {
  required_providers {
    helm = { source = "hashicorp/helm", version = "~> 2.0" }
  }
}

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = "case-releases-v2"
  }
}

resource "helm_release" "full" {
  name      = "full"
  namespace = kubernetes_namespace_v1.this.id
  chart     = "charts/echo"
  wait      = false
  values    = ["size: 1\nimage: {tag: old}"]

  dynamic "set" {
    for_each = { size = 10000000, "image.tag" = "new", blank = "" }
    content {
      name  = set.key
      value = set.value
    }
  }

  # Of the entries for one name, that with the highest checksum wins.
  dynamic "set" {
    for_each = setproduct(["a", "b", "c"], ["x", "y", "z"])
    content {
      name  = set.value[0]
      value = set.value[1]
      type  = set.value[1] == "y" ? "string" : null
    }
  }

  set_list {
    name  = "zones"
    value = ["a", "", "3"]
  }

  set_sensitive {
    name  = "password"
    value = "0123"
  }
}

resource "kubernetes_config_map_v1" "about" {
  metadata {
    name      = "about"
    namespace = kubernetes_namespace_v1.this.id
  }

  data = { release = helm_release.full.metadata[0].name }
}
