# Two real providers: random picks a name, and local writes it to a file.
# Run "loam init" first. A new value of var.round picks a new name.

terraform {
  required_providers {
    local  = { source = "hashicorp/local", version = "~> 2.0" }
    random = { source = "hashicorp/random", version = "~> 3.0" }
  }
}

variable "round" {
  type    = number
  default = 1
}

resource "random_pet" "server" {
  keepers = { round = var.round }
}

resource "local_file" "motd" {
  filename = "${path.module}/motd.txt"
  content  = "Welcome to ${random_pet.server.id}.\n"
}

output "server" {
  value = random_pet.server.id
}
