// Package plugin runs provider binaries and speaks protocols 5 and 6 to them.
package plugin

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/provider"
)

// Source is a provider binary, or a provider that is already running.
type Source struct {
	Provider   address.Provider
	Executable string
	Reattach   *goplugin.ReattachConfig // set in place of Executable
	Dir        string                   // the working folder of its processes
	Env        []string
	// CacheDir is where its schemas are cached. It must change with the binary, or be empty for no cache.
	CacheDir string
	// OnlyReads lets the run take a cached schema. One that changes objects or a state always asks the provider.
	OnlyReads bool
	// TakesTurns is set in a run over many roots. See [Source.awaitProcessor].
	TakesTurns bool
	// Log, if set, receives all that the provider writes to its standard error.
	Log io.Writer

	opening sync.Once
	opened  *schemaCache
}

// handshake is how a plugin knows that an engine started it.
var handshake = goplugin.HandshakeConfig{
	MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
	MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}

// connection is the plugin that go-plugin dispenses: just its gRPC connection.
type connection struct {
	goplugin.NetRPCUnsupportedPlugin
}

func (connection) GRPCServer(*goplugin.GRPCBroker, *grpc.Server) error { return nil }

func (connection) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

// Start implements [provider.Source].
func (s *Source) Start() (provider.Provider, error) {
	plugins := goplugin.PluginSet{"provider": connection{}}
	stderr := &crashLog{log: s.Log}
	config := &goplugin.ClientConfig{
		HandshakeConfig:  handshake,
		VersionedPlugins: map[int]goplugin.PluginSet{5: plugins, 6: plugins},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard}),
		Stderr:           stderr,
		SyncStderr:       s.Log,
		// A fixed window spares the pings by which gRPC would measure a link that has no delay.
		GRPCDialOptions: []grpc.DialOption{grpc.WithStaticStreamWindowSize(1 << 24), grpc.WithStaticConnWindowSize(1 << 24)},
	}
	if s.Reattach != nil {
		config.Reattach, config.Plugins = s.Reattach, plugins
	} else {
		config.Cmd, config.SkipHostEnv = s.command(), true
		if err := requireMutualTLS(config); err != nil {
			return nil, err
		}
	}
	process, leave := goplugin.NewClient(config), s.awaitProcessor()
	conn, err := dial(process)
	leave()
	if err != nil {
		process.Kill()
		return nil, fmt.Errorf("cannot start the provider %s: %w%s", s.Provider.Short(), err, stderr.report())
	}
	protocol := process.NegotiatedVersion()
	if s.Reattach != nil {
		protocol = s.Reattach.ProtocolVersion
	}
	return &client{source: s, process: process, conn: conn, protocol: protocol, stderr: stderr}, nil
}

// starting holds a token for each provider that is starting.
var starting = make(chan struct{}, runtime.NumCPU())

// awaitProcessor lets as many providers start at once as there are processors. Starting is all computation, so with
// more each root is only ready later, and then all wait for their services together while the processors idle.
// A lone root needs all of its providers, and has them soonest if they share the processors.
func (s *Source) awaitProcessor() (leave func()) {
	if !s.TakesTurns {
		return func() {}
	}
	const longestTurn = 100 * time.Millisecond // one that takes longer may be waiting, and must not hold up the others
	starting <- struct{}{}
	leave = sync.OnceFunc(func() { <-starting })
	time.AfterFunc(longestTurn, leave)
	return leave
}

func dial(process *goplugin.Client) (*grpc.ClientConn, error) {
	protocol, err := process.Client()
	if err != nil {
		return nil, err
	}
	conn, err := protocol.Dispense("provider")
	if err != nil {
		return nil, err
	}
	return conn.(*grpc.ClientConn), nil
}

// smallProvider is the size of binary below which a provider's memory, and the time that it takes to give its schema, are no concern.
const smallProvider = 64 << 20

func (s *Source) isSmall() bool {
	info, err := os.Stat(s.Executable)
	return err == nil && info.Size() < smallProvider
}

// variablePrefix is the provider's name as environment variables spell it.
func (s *Source) variablePrefix() string {
	return strings.ToUpper(strings.ReplaceAll(s.Provider.Type, "-", "_"))
}

func (s *Source) command() *exec.Cmd {
	cmd := exec.Command(s.Executable)
	cmd.Dir = s.Dir
	if s.Log == nil {
		// Providers log every call in full unless told not to, which costs most of a small one's time.
		own := "TF_LOG_PROVIDER_" + s.variablePrefix()
		for _, name := range []string{
			"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_HELPER_SCHEMA", "TF_LOG_SDK_MUX", own,
		} {
			cmd.Env = append(cmd.Env, name+"=off")
		}
	}
	if s.isSmall() {
		// With a heap of a few megabytes, Go's default has it collect garbage every few calls.
		cmd.Env = append(cmd.Env, "GOGC=400")
	} else {
		// A large one spends much of its start collecting. This spares a fifth of its time, for a tenth more memory.
		cmd.Env = append(cmd.Env, "GOGC=200")
	}
	cmd.Env = slices.Concat(cmd.Env, s.Env) // the later of two settings wins
	dieWithParent(cmd)
	return cmd
}

// crashLog keeps what a provider writes from the moment that it panics. Earlier lines are logs, which may hold secrets.
type crashLog struct {
	log  io.Writer
	mu   sync.Mutex
	text []byte
}

func (c *crashLog) Write(line []byte) (int, error) {
	const limit = 16 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	crashed := len(c.text) > 0 || bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: "))
	if crashed && len(c.text) < limit {
		c.text = append(c.text, line...)
	}
	if c.log != nil {
		return c.log.Write(line)
	}
	return len(line), nil
}

func (c *crashLog) report() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.text) == 0 {
		return ""
	}
	return "\n\nIt crashed, which is a bug in the provider:\n\n  " + strings.ReplaceAll(strings.TrimSpace(string(c.text)), "\n", "\n  ")
}
