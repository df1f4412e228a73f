# Version 3 of the Helm provider, in which `set` is a list.

terraform {
  required_providers {
    helm = { source = "hashicorp/helm", version = "~> 3.0" }
  }
}

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = "case-releases"
  }
}

resource "helm_release" "plain" {
  name       = "after-${helm_release.full.metadata.name}"
  namespace  = helm_release.full.namespace
  repository = "./charts"
  chart      = "echo"
}

resource "helm_release" "full" {
  name        = "full"
  namespace   = kubernetes_namespace_v1.this.id
  chart       = "${path.module}/charts/echo"
  atomic      = true
  max_history = 3

  values = [
    <<-YAML
      image: {name: web, tag: 1.10, pull: y}
      mode: 0440
      day: 2024-06-01
      hosts: [{name: a, port: 1}]
      merged: {kept: 1, replaced: 1, <<: {replaced: 2}}
      ---
      second: document
    YAML
    ,
    "",
    yamlencode({ image = { name = null }, gone = null }),
  ]

  set = [
    { name = "size", value = 10000000 },
    { name = "hosts[0].port", value = 2 },
    { name = "hosts[2].name", value = "c" },
    { name = "notes.it's\\.here", value = 7 },
    { name = "twice", value = "first" },
    { name = "twice", value = "second" },
    { name = "two", value = "1,more=007" },
    { name = "comma", value = "a\\,b" },
    { name = "text", value = "true", type = "string" },
    { name = "a.literal", value = "{b: [1, x]}", type = "literal" },
    { name = "nothing", value = "null" },
    { name = "unset" },
    { name = "zones", value = "overridden" },
  ]

  set_list        = [{ name = "zones", value = ["a", "", "3", null] }, { name = "none", value = [] }]
  set_sensitive   = [{ name = "login.password", value = "example" }]
  set_wo          = [{ name = "login.token", value = "example" }]
  set_wo_revision = 1
}

resource "kubernetes_config_map_v1" "about" {
  metadata {
    name      = "about"
    namespace = kubernetes_namespace_v1.this.id
  }

  data = { release = jsonencode([helm_release.full.id, helm_release.full.status, helm_release.plain.timeout]) }
}
