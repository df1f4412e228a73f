resource "kubernetes_config_map_v1" "json" {
  immutable = true
}
