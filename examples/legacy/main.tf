# A project as it was written for Terraform 0.11, which also applied it.
# docs/upgrading-from-0.11.md walks through running and upgrading it.

provider "random" {
  version = ">= 2.2"
}

variable "zones" {
  type    = "list"
  default = ["a", "b", "c", "d", "e"]
}

variable "public" {
  default = true
}

resource "random_pet" "site" {
  length = "2"
}

module "server" {
  source = "./server"
  site   = "${random_pet.site.id}"
  zones  = ["${var.zones}"]
  public = "${var.public}"
}

output "servers" {
  value = "${join(", ", module.server.names)}"
}
