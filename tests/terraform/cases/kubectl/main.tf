# The kubectl provider's resource, and its data sources for files.

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = "case-kubectl"
  }
}

resource "kubectl_manifest" "definition" {
  yaml_body = <<-YAML
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: regions.case.example.com}
    spec:
      group: case.example.com
      scope: Cluster
      names: {kind: Region, plural: regions}
      versions:
        - {name: v1, served: yes, storage: yes, schema: {openAPIV3Schema: {x-kubernetes-preserve-unknown-fields: true}}}
  YAML
}

resource "kubectl_manifest" "region" {
  yaml_body  = "apiVersion: case.example.com/v1\nkind: Region\nmetadata: {name: east}\nspec: {mode: 0440, day: 2024-06-01, up: y}"
  depends_on = [kubectl_manifest.definition]
}

resource "kubectl_manifest" "without_namespace" {
  server_side_apply = true
  yaml_body         = yamlencode({ apiVersion = "v1", kind = "Secret", metadata = { name = "case-kubectl" }, stringData = { a = "b" } })
}

data "kubectl_path_documents" "all" {
  pattern = "${path.module}/manifests/*.tftpl"
  vars    = { size = 3 }
}

data "kubectl_file_documents" "one" {
  content = file("${path.module}/manifests/second.tftpl")
}

data "kubectl_filename_list" "all" {
  pattern = "./manifests/*.tftpl"
}

resource "kubectl_manifest" "all" {
  for_each = data.kubectl_path_documents.all.manifests

  yaml_body          = each.value
  override_namespace = kubernetes_namespace_v1.this.metadata[0].name
}

resource "kubernetes_config_map_v1" "about" {
  metadata {
    name      = "about"
    namespace = kubernetes_namespace_v1.this.id
  }

  data = {
    documents = jsonencode([data.kubectl_path_documents.all.documents, data.kubectl_file_documents.one.documents])
    manifests = jsonencode(data.kubectl_path_documents.all.manifests)
    files     = jsonencode([data.kubectl_filename_list.all.matches, data.kubectl_filename_list.all.basenames])
    objects = jsonencode([
      for it in concat(values(kubectl_manifest.all), [kubectl_manifest.region, kubectl_manifest.without_namespace]) :
      [it.kind == "Region" ? "" : it.id, it.api_version, it.kind, it.name, it.namespace]
    ])
  }
}
