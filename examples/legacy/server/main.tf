variable "site" {}
variable "public" {}

variable "zones" {
  type = "list"
}

# One server for every two zones. In 0.11, 5 / 2 is 2.
resource "random_pet" "server" {
  count  = "${length(var.zones) / 2}"
  prefix = "${var.site}-${element(var.zones, count.index * 2)}"

  keepers {
    public = "${var.public}" # stored as "1"
  }
}

output "names" {
  value = ["${random_pet.server.*.id}"]
}
