// Package release holds the version numbers that loam reports and answers to.
package release

const (
	// Version is loam's own release.
	Version = "0.1.0"
	// Compatibility is the Terraform release whose behaviour tools and providers may assume.
	Compatibility = "1.11.0"
	// NewestMinor is the last 1.x line of Terraform whose language loam covers.
	NewestMinor = 15
	// Tracker is where bugs are reported.
	Tracker = "https://github.com/loam/loam/issues"
)
