stage = "test"

apps = {
  cart   = { replicas = "3", tags = ["b", "a", "b"] }
  search = { limits = { cpu = 2 } }
}
