# This needs no provider and no init. Apply it, apply it again with
# -var 'guests=["Ada", "Edsger"]', and then destroy it.

variable "guests" {
  description = "Who is at the party."
  type        = set(string)
  default     = ["Ada", "Grace"]
}

resource "terraform_data" "party" {
  input = "the loam party"
}

resource "terraform_data" "guest" {
  for_each = var.guests
  input    = "${each.key} at ${terraform_data.party.output}"

  provisioner "local-exec" {
    command = "echo Hello, ${self.output}!"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "echo Goodbye, ${each.key}."
  }
}

output "guests" {
  value = [for guest in terraform_data.guest : guest.output]
}
