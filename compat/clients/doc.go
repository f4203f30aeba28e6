// Package clients holds tests in which the libraries that people drive Terraform with drive loam.
// It is a module of its own, so that their dependencies stay out of the other rigs.
package clients
