# Variables, modules, templates, files and references.

variable "stage" {
  type = string
}

variable "apps" {
  type = map(object({
    replicas = optional(number, 1)
    tags     = optional(set(string), [])
    limits   = optional(object({ cpu = optional(string, "1") }), {})
  }))
}

resource "kubernetes_namespace_v1" "this" {
  metadata { name = "tf-compare-language" }
}

module "app" {
  source   = "./modules/app"
  for_each = var.apps

  name      = each.key
  namespace = kubernetes_namespace_v1.this.id
  settings  = each.value
  owner     = null
}

resource "kubernetes_service_v1" "web" {
  metadata {
    name      = "web"
    namespace = kubernetes_namespace_v1.this.id
  }
  spec {
    port {
      port        = 80
      target_port = 8080
    }
  }
}

resource "kubernetes_manifest" "raw" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "raw", namespace = kubernetes_namespace_v1.this.metadata[0].name }
    data       = { number = 14, truth = false }
  }
}

resource "kubernetes_config_map_v1" "texts" {
  metadata {
    name      = "texts"
    namespace = kubernetes_namespace_v1.this.id
  }

  data = {
    stage    = var.stage
    one      = module.app["cart"].name
    all      = jsonencode(module.app)
    raw      = "${kubernetes_manifest.raw.object.metadata.name} ${kubernetes_manifest.raw.manifest.data.number}"
    service  = jsonencode([for port in kubernetes_service_v1.web.spec[0].port : [port.port, port.target_port, port.protocol]])
    labels   = jsonencode(kubernetes_service_v1.web.metadata[0].labels)
    ips      = jsonencode(kubernetes_service_v1.web.spec[0].external_ips)
    id       = kubernetes_service_v1.web.id
    json     = kubernetes_config_map_v1.json.data["sum"]
    files    = jsonencode({ for name in fileset(path.module, "files/**/*.{txt,tftpl}") : name => filesha256("${path.module}/${name}") })
    binary   = filebase64("files/note.txt")
    template = templatefile("${path.module}/files/hosts.tftpl", { hosts = keys(var.apps), port = 80 })
    spread = jsonencode({
      for name, app in var.stage == "live" # with a comment
      ? var.apps : {} :
      name => app.replicas > 1
      ? "many#${name}"
      : "one"
    })
    plain    = <<END
  kept ${var.stage} \n $${literal}
END
    indented = <<-END
      first
        ${var.stage}

      %{for name in keys(var.apps)~}
      - ${name}
      %{endfor~}
      last
    END
    stripped = <<-END
      a
      %{~if true~}
        b
      %{~endif~}
      c
    END
  }
}
