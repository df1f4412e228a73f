# Text and fallbacks reach the object as Terraform reads and converts them.

terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

variable "limit" {
  type    = string
  default = null
}

variable "switches" {
  type    = map(string)
  default = {}
}

variable "password" {
  default   = "example"
  sensitive = true
}

variable "ticket" {
  default   = "example"
  ephemeral = true
}

locals {
  marked  = "\ufeffcafe$${accent}\r\n"
  session = { ticket = var.ticket, user = "ann", secret = var.password }
}

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = "case-text"
  }
}

resource "kubernetes_config_map_v1" "heredocs" {
  metadata {
    name      = "heredocs"
    namespace = kubernetes_namespace_v1.this.id
  }

  data = {
    nothing = <<-END
    END
    marker  = <<END
END=1
END of it
 ENDING
  END
    nested  = <<-OUTER
      ${trimspace(<<-INNER
        OUTER
      INNER
      )} # no comment
      ${jsonencode({ a = 1, a = 2 })} "$${b}" \n
    OUTER
    lines   = join(",", [
      for name in ["a", "b"] # both
      : name == "a"
      ? upper(name)
      : name
    ])
    twice   = "first"
    "twice" = "second"
    twice   = "last"
  }
}

resource "kubernetes_config_map_v1" "files" {
  metadata {
    name      = "files"
    namespace = kubernetes_namespace_v1.this.id
  }

  data = {
    marked   = templatestring(local.marked, { accent = "\u0301" })
    composed = jsonencode(keys({ "e\u0301" = 1, "\u00e9" = 2 }))
    default  = var.layout
  }
}

resource "kubernetes_config_map_v1" "types" {
  metadata {
    name      = "types"
    namespace = kubernetes_namespace_v1.this.id
  }

  data = {
    fallbacks = jsonencode([coalesce(var.limit, 5), lookup(var.switches, "a", false), var.limit != null ? var.limit : 1.50])
    marks     = jsonencode([issensitive("a${var.password}"), issensitive(local.session), issensitive(var.limit)])
    lasting   = nonsensitive(jsonencode(ephemeralasnull(local.session)))
  }
}

resource "kubernetes_manifest" "decoded" {
  count = 2
  manifest = provider::kubernetes::manifest_decode_multi(<<-YAML
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: decoded, namespace: case-text}
    data: {day: 2024-06-01, mode: 0440}
    ---
    # Nothing here.
    ---
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: decoded, namespace: case-text}
    automountServiceAccountToken: n
  YAML
  )[count.index]

  depends_on = [kubernetes_namespace_v1.this]
}
