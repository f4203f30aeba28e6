package cli

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v3"

	"github.com/loam/loam/internal/install"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/run/estate"
	"github.com/loam/loam/internal/run/initialize"
	"github.com/loam/loam/internal/ui/view/ink"
)

func (a *app) initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Usage: "install the folder's providers and modules, and prepare its backend", Metadata: map[string]any{streams: true},
		Flags: flags([]cli.Flag{
			switchFlag("upgrade", "take the newest allowed providers and modules, whatever is locked or installed"),
			listFlag("plugin-dir", "install providers only from `DIR`; may be repeated"),
			textFlag("lockfile", "with the `MODE` readonly, never change the lock file"),
			onFlag("get", "install modules"),
			switchFlag("lock-modules", "write loam.lock.hcl, which holds each remote module to what is installed now"),
			textFlag("from-module", "first copy the module at `SOURCE` into this empty folder"),
			onFlag("backend", "prepare the backend"),
			listFlag("backend-config", "set a backend's argument as NAME=VALUE, or several from a file: `SETTING` may be repeated"),
			switchFlag("reconfigure", "take a changed backend as it is, and copy no state from the old one"),
			switchFlag("migrate-state", "copy the state to a changed backend"),
			switchFlag("force-copy", "as -migrate-state, without asking"),
			switchFlag("legacy", "read as Terraform 0.11 every module that can be, from now on"),
			switchFlag("json", "print a stream of JSON events"), jsonIntoFlag(),
			inputFlag(), remoteVersionFlag(), testDirectoryFlag(),
		}, rootFlags(), variableFlags(), lockFlags(), outputFlags()),
		Action: a.action(0, 0, runInit),
	}
}

func runInit(ctx context.Context, c *call) hcl.Diagnostics {
	options := initialize.Options{
		TestDir: c.String("test-directory"), LockModules: c.Bool("lock-modules"),
		FromModule: c.String("from-module"), SkipModules: !c.Bool("get"), SkipBackend: !c.Bool("backend"),
		BackendOptions: initialize.BackendOptions{
			Settings: c.StringSlice("backend-config"), Reconfigure: c.Bool("reconfigure"), Migrate: c.Bool("migrate-state") || c.Bool("force-copy"),
		},
		ProviderOptions: install.ProviderOptions{
			Upgrade: c.Bool("upgrade"), ReadonlyLock: c.String("lockfile") == "readonly", PluginDirs: c.StringSlice("plugin-dir"),
		},
		Step:   func(what string) { c.view.Printf("\nInitializing %s...\n", what) },
		Legacy: c.Bool("legacy"),
		Listed: func(notice string) { c.view.Printf("- %s\n", notice) },
	}
	switch {
	case options.Reconfigure && c.Bool("migrate-state"):
		return conflict("-reconfigure cannot be used with -migrate-state.")
	case options.LockModules && options.SkipModules:
		return conflict("-lock-modules cannot be used with -get=false.")
	case c.Bool("force-copy"):
		options.Confirm = func(string) bool { return true }
	case c.canAsk():
		options.Confirm = func(question string) bool { return c.confirm(ctx, question, "") }
	}
	if mode := c.String("lockfile"); mode != "" && !options.ReadonlyLock {
		c.view.Diagnostics(diag.Warning(diag.Nowhere, "Unknown lock file mode",
			`The only mode of -lockfile is "readonly". With %q, init may change the lock files as usual.`, mode))
	}
	if c.isOverRoots() {
		return c.initRoots(ctx, options)
	}
	configured, diags := initialize.Init(ctx, c.state, c.providers, options)
	if diags.HasErrors() {
		return diags
	}
	c.view.Diagnostics(diags)
	if configured {
		c.view.Success("\nloam has been successfully initialized!")
	} else {
		c.view.Printf("loam initialized in an empty directory! Write a .tf file to begin.\n")
	}
	return nil
}

func (c *call) initRoots(ctx context.Context, shared initialize.Options) hcl.Diagnostics {
	roots, diags := c.chooseRoots(ctx)
	if diags.HasErrors() {
		return diags
	}
	var asking sync.Mutex
	diags = append(diags, estate.Each(roots, c.rootsAtOnce(), func(root *estate.Root) hcl.Diagnostics {
		options, say := shared, c.view.In(root.Name()).Printf
		options.Step, options.Listed = func(string) {}, func(notice string) { say("- %s: %s\n", root.Name(), notice) }
		if shared.Confirm != nil {
			options.Confirm = func(question string) bool {
				asking.Lock()
				defer asking.Unlock()
				return shared.Confirm("In " + root.Name() + ": " + question)
			}
		}
		diags := root.Init(ctx, c.folder, options)
		if !diags.HasErrors() {
			say("- Initialized %s\n", root.Name())
		}
		return diags
	})...)
	if diags.HasErrors() {
		return diags
	}
	c.view.Diagnostics(diags)
	c.view.Success("\nloam has been successfully initialized in %s!", ink.Count(len(roots), "root"))
	return nil
}

func (a *app) getCommand() *cli.Command {
	return &cli.Command{
		Name: "get", Usage: "install the configuration's modules", Metadata: map[string]any{streams: true},
		Flags: flags([]cli.Flag{
			switchFlag("update", "fetch again the modules that are installed"), switchFlag("json", "print a stream of JSON events"), jsonIntoFlag(),
			testDirectoryFlag(),
		}, variableFlags(), outputFlags()),
		Action: a.action(0, 0, func(ctx context.Context, c *call) hcl.Diagnostics {
			_, diags := c.root.ForPreparing().Install(ctx, install.ModuleOptions{Upgrade: c.Bool("update")}, c.String("test-directory"))
			return diags
		}),
	}
}

func (c *call) reportInstall(step install.Event) {
	if download, ok := step.(install.Download); ok {
		c.drawProgress(download)
		return
	}
	c.view.Printf("- %s\n", step)
}

// drawProgress keeps one line of a terminal for the download that last moved.
func (c *call) drawProgress(download install.Download) {
	if !isTerminal(c.Stderr) {
		return
	}
	line := ""
	if !download.Finished {
		line = download.String()
	}
	c.view.Flush()
	_, _ = fmt.Fprintf(c.Stderr, "\x1b[K%s\r", line)
}
