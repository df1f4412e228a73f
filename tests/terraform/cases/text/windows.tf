locals {
  windows = <<-END
    one

      two
  END
}
