package main

import (
	"fmt"
	"strings"
)

// A workload makes a configuration of about n instances, shaped to expose one cost.
type workload struct {
	name     string
	generate func(n int) (files map[string]string, instances int)
}

// workloads lists them all, in the order in which they run. To add one, write its function and name it here.
func workloads() []workload {
	return []workload{
		{"flat", flat}, {"refs", refs}, {"splat", splat}, {"modules", modules},
		{"blocks", blocks}, {"fat", fat}, {"plugin", plugin}, {"small", small},
	}
}

// keys declares a map of n keys, built in two steps because range() stops at 1,024.
func keys(n int) string {
	return fmt.Sprintf(`locals {
  keys = { for i in flatten([for a in range(%d) : [for b in range(500) : a * 500 + b]]) : "k${i}" => i if i < %d }
}
`, n/500+1, n)
}

func mainFile(text string) map[string]string { return map[string]string{"main.tf": text} }

// flat is one resource with many instances.
func flat(n int) (map[string]string, int) {
	return mainFile(keys(n) + `
resource "terraform_data" "a" {
  for_each = local.keys
  input    = { name = each.key, size = each.value, tags = { team = "core" } }
}
`), n
}

// refs has instances that each index another large resource.
func refs(n int) (map[string]string, int) {
	return mainFile(keys(n/2) + `
resource "terraform_data" "a" {
  for_each = local.keys
  input    = each.key
}
resource "terraform_data" "b" {
  for_each = local.keys
  input    = terraform_data.a[each.key].id
}
`), n / 2 * 2
}

// splat is the element(splat, count.index) idiom of older modules.
func splat(n int) (map[string]string, int) {
	return mainFile(fmt.Sprintf(`
resource "terraform_data" "a" {
  count = %[1]d
  input = count.index
}
resource "terraform_data" "b" {
  count = length(terraform_data.a)
  input = element(terraform_data.a[*].id, count.index)
}
`, n/2)), n / 2 * 2
}

// modules has many instances of two modules, one feeding the other.
func modules(n int) (map[string]string, int) {
	return map[string]string{"main.tf": keys(n/4) + `
module "net" {
  source   = "./unit"
  for_each = local.keys
  parent   = each.key
}
module "app" {
  source   = "./unit"
  for_each = local.keys
  parent   = module.net[each.key].id
}
output "count" { value = length(module.app) }
`, "unit/main.tf": `
variable "parent" { type = string }
locals { name = "unit-${var.parent}" }
resource "terraform_data" "first" { input = local.name }
resource "terraform_data" "second" { input = terraform_data.first.id }
output "id" { value = terraform_data.second.id }
`}, n / 4 * 4
}

// blocks has every resource written out, a hundred to a file, joined as a tree.
func blocks(n int) (map[string]string, int) {
	files := map[string]string{}
	for start := 0; start < n; start += 100 {
		var text strings.Builder
		for i := start; i < min(start+100, n); i++ {
			parent := `"root"`
			if i > 0 {
				parent = fmt.Sprintf("terraform_data.r%d.id", (i-1)/8)
			}
			fmt.Fprintf(&text, "resource \"terraform_data\" \"r%d\" {\n  input = { index = %d, parent = %s }\n}\n", i, i, parent)
		}
		files[fmt.Sprintf("part%d.tf", start)] = text.String()
	}
	return files, n
}

// fat has a tenth as many objects, each with 200 attributes.
func fat(n int) (map[string]string, int) {
	return mainFile(keys(n/10) + `
resource "terraform_data" "a" {
  for_each = local.keys
  input    = { for i in range(200) : "setting_${i}" => "${each.key}-${md5(tostring(i))}" }
}
`), n / 10
}

// plugin uses a real provider, over gRPC.
func plugin(n int) (map[string]string, int) {
	return mainFile(keys(n/2) + `
resource "null_resource" "a" {
  for_each = local.keys
  triggers = { name = each.key }
}
resource "null_resource" "b" {
  for_each = local.keys
  triggers = { parent = null_resource.a[each.key].id }
}
`), n / 2 * 2
}

// small has three providers and three objects: the cost of starting.
func small(int) (map[string]string, int) {
	return mainFile(`
resource "random_pet" "name" {}
resource "null_resource" "hook" { triggers = { name = random_pet.name.id } }
resource "local_file" "note" {
  filename = "note.txt"
  content  = null_resource.hook.id
}
`), 3
}
