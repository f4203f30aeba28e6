package install

import (
	"context"
	"errors"

	"github.com/hashicorp/go-version"

	"github.com/loam/loam/internal/install/modsource"
)

type moduleFetches struct{}

type modulePackage struct{ version, subdir string }

func newModuleFetches(*Installer) *moduleFetches { return &moduleFetches{} }

func (*moduleFetches) get(context.Context, modsource.Source, version.Constraints) (modulePackage, error) {
	return modulePackage{}, errors.New("this build installs only local modules")
}

func (*moduleFetches) place(modulePackage, string) error { return nil }

func (*moduleFetches) close() {}
