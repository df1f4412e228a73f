resource "random_pet" "unneeded" {}

output "prefix" {
  value = "team"
}

output "unneeded" {
  value = random_pet.unneeded.id
}
