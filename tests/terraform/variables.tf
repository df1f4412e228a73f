# What the expressions of expressions.txt, and the generated ones, may refer to.

variable "server" {
  type    = object({ name = optional(string), port = optional(number, 80), tags = optional(map(string), {}) })
  default = {}
}

variable "servers" {
  type    = list(object({ name = string, port = optional(string), zones = optional(set(string)) }))
  default = [{ name = "a", port = 1 }, { name = 2, zones = ["z", "y"] }]
}

variable "no_servers" {
  type    = list(object({ name = string, port = optional(number) }))
  default = []
}

variable "groups" {
  type    = map(object({ size = optional(number, 1), extra = optional(any) }))
  default = { b = { extra = 1 }, a = { size = "3", extra = "x" } }
}

variable "no_texts" {
  type    = map(string)
  default = {}
}

variable "null_texts" {
  type    = list(string)
  default = null
}

variable "null_map" {
  type    = map(number)
  default = null
}

variable "pair" {
  type    = tuple([string, list(number)])
  default = [1, ["2"]]
}
