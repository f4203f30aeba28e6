// Package kubernetes keeps state in a cluster's Secrets, and locks it with a Lease, as the peers do.
package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/loam/loam/internal/storage/store/remote"
	"github.com/loam/loam/internal/sys/environ"
	"github.com/loam/loam/internal/sys/sorted"
)

// Settings holds the backend's arguments.
type Settings struct {
	Suffix    string            `arg:"secret_suffix,required"`
	Labels    map[string]string `arg:"labels"`
	Namespace string            `arg:"namespace" env:"KUBE_NAMESPACE"`
	InCluster bool              `arg:"in_cluster_config" env:"KUBE_IN_CLUSTER_CONFIG"`

	Path        string   `arg:"config_path" env:"KUBE_CONFIG_PATH"`
	Paths       []string `arg:"config_paths,list"`
	LoadFile    bool     `arg:"load_config_file" env:"KUBE_LOAD_CONFIG_FILE"`
	Context     string   `arg:"config_context" env:"KUBE_CTX"`
	ContextUser string   `arg:"config_context_auth_info" env:"KUBE_CTX_AUTH_INFO"`
	Cluster     string   `arg:"config_context_cluster" env:"KUBE_CTX_CLUSTER"`

	Host        string  `arg:"host" env:"KUBE_HOST"`
	Proxy       string  `arg:"proxy_url,foreign" env:"KUBE_PROXY_URL"`
	Insecure    bool    `arg:"insecure" env:"KUBE_INSECURE"`
	Authorities string  `arg:"cluster_ca_certificate" env:"KUBE_CLUSTER_CA_CERT_DATA"`
	Certificate string  `arg:"client_certificate" env:"KUBE_CLIENT_CERT_DATA"`
	Key         string  `arg:"client_key" env:"KUBE_CLIENT_KEY_DATA"`
	Username    string  `arg:"username" env:"KUBE_USER"`
	Password    string  `arg:"password" env:"KUBE_PASSWORD"`
	Token       string  `arg:"token" env:"KUBE_TOKEN"`
	Exec        *Plugin `arg:"exec,block,repeated"`
}

// Plugin is a program that gives credentials.
type Plugin struct {
	Version   string            `arg:"api_version,required"`
	Command   string            `arg:"command,required"`
	Arguments []string          `arg:"args,list"`
	Env       map[string]string `arg:"env"`
}

// Defaults returns the settings of a block in which nothing is written.
func Defaults() Settings { return Settings{Namespace: "default"} }

type service struct {
	Settings
	cluster
	warn func(summary, detail string)
}

// New checks the settings, reads the files that they name, and returns the service. It does not connect.
func New(_ context.Context, settings Settings, around remote.Surroundings) (remote.Service, error) {
	config, err := settings.clientConfig(around)
	if err != nil {
		return nil, err
	}
	config.UserAgent = "loam"
	config.Wrap(remote.Retrying)
	s := &service{Settings: settings, warn: around.Warn}
	if s.root, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, err
	}
	if s.client, err = rest.HTTPClientFor(config); err == nil && config.ExecProvider != nil {
		s.client.Transport = apartFromOtherRoots{s.client.Transport}
	}
	return s, err
}

// apartFromOtherRoots keeps the variables that another root has lent the process from an exec plugin, which any request may start.
type apartFromOtherRoots struct{ next http.RoundTripper }

func (a apartFromOtherRoots) RoundTrip(request *http.Request) (*http.Response, error) {
	return environ.Lend(environ.Local{}, func() (*http.Response, error) { return a.next.RoundTrip(request) })
}

// clientConfig lays the arguments over a pod's own account, or over the named files. Like the peers, it reads none by default.
func (s Settings) clientConfig(around remote.Surroundings) (config *rest.Config, err error) {
	switch files := s.files(around); {
	case s.InCluster:
		config, err = environ.Lend(around.Local, rest.InClusterConfig)
	case len(files) > 0:
		config, err = s.load(files)
	case s.Host == "":
		err = errors.New("no cluster is named; set config_path, host or in_cluster_config")
	default:
		config = &rest.Config{}
	}
	if err != nil {
		return nil, err
	}
	for field, given := range map[*string]string{&config.Host: s.Host, &config.Username: s.Username, &config.Password: s.Password} {
		if given != "" {
			*field = given
		}
	}
	for field, given := range map[*[]byte]string{&config.CAData: s.Authorities, &config.CertData: s.Certificate, &config.KeyData: s.Key} {
		if given != "" {
			*field = []byte(given)
		}
	}
	if s.Insecure {
		config.Insecure, config.CAData, config.CAFile = true, nil, ""
	}
	if s.Token != "" {
		config.BearerToken, config.BearerTokenFile = s.Token, ""
	}
	if s.Exec != nil {
		config.ExecProvider = s.Exec.config(around)
	}
	if plugin := config.ExecProvider; plugin != nil { // which otherwise gets only the process's variables
		plugin.Command, plugin.Env = around.Env.Program(plugin.Command), append(variables(around.Added), plugin.Env...)
	}
	if s.Proxy != "" {
		proxy, err := url.Parse(s.Proxy)
		if err != nil {
			return nil, errors.New("proxy_url is no URL")
		}
		config.Proxy = http.ProxyURL(proxy)
	}
	return config, nil
}

func (s Settings) files(around remote.Surroundings) []string {
	files := slices.Clone(s.Paths)
	switch {
	case s.Path != "":
		files = []string{s.Path}
	case len(files) == 0:
		files = filepath.SplitList(around.Getenv("KUBE_CONFIG_PATHS"))
	}
	if len(files) == 0 && s.LoadFile {
		files = []string{"~/.kube/config"}
	}
	for i, path := range files {
		files[i] = around.Path(path)
	}
	return files
}

func (s Settings) load(files []string) (*rest.Config, error) {
	rules := &clientcmd.ClientConfigLoadingRules{Precedence: files}
	if len(files) == 1 {
		rules.ExplicitPath = files[0] // which must exist
	}
	merged, err := rules.Load()
	if err != nil {
		return nil, err
	}
	chosen := &clientcmd.ConfigOverrides{
		CurrentContext: s.Context, Context: api.Context{AuthInfo: s.ContextUser, Cluster: s.Cluster},
		ClusterDefaults: api.Cluster{Server: s.Host},
	}
	return clientcmd.NewNonInteractiveClientConfig(*merged, s.Context, chosen, rules).ClientConfig()
}

func (p Plugin) config(around remote.Surroundings) *api.ExecConfig {
	config := &api.ExecConfig{APIVersion: p.Version, Command: p.Command, Args: p.Arguments, InteractiveMode: api.NeverExecInteractiveMode}
	if filepath.Base(p.Command) != p.Command {
		config.Command = around.Path(p.Command)
	}
	config.Env = variables(p.Env)
	return config
}

func variables(byName map[string]string) (all []api.ExecEnvVar) {
	for _, name := range sorted.Names(byName) {
		all = append(all, api.ExecEnvVar{Name: name, Value: byName[name]})
	}
	return all
}

// The peers find a workspace's objects by these labels.
const (
	stateLabel     = "tfstate"
	suffixLabel    = "tfstateSecretSuffix"
	workspaceLabel = "tfstateWorkspace"
	managerLabel   = "app.kubernetes.io/managed-by"
)

// largestState is loam's own bound on a state before it is compressed. The service's is on each Secret.
const largestState = 1 << 30

func (s *service) labelled(labels map[string]string) map[string]string {
	maps.Copy(labels, s.Labels)
	return labels
}

func (s *service) secretsPath() string { return "api/v1/namespaces/" + s.Namespace + "/secrets" }

func (s *service) Open(workspace string) (remote.Place, error) {
	name := fmt.Sprintf("tfstate-%s-%s", workspace, s.Suffix)
	if name != legal(name) {
		return remote.Place{}, fmt.Errorf("%q cannot name a Secret: the workspace and secret_suffix must be in lower case", name)
	}
	shared := s.labelled(map[string]string{stateLabel: "true", suffixLabel: s.Suffix, workspaceLabel: workspace, managerLabel: "terraform"})
	own := collection{s.cluster, s.secretsPath(), s.labelled(map[string]string{managerLabel: "loam"})}
	lock := lease{collection{s.cluster, "apis/coordination.k8s.io/v1/namespaces/" + s.Namespace + "/leases", shared}, "lock-" + name}
	state := secrets{collection{s.cluster, s.secretsPath(), shared}, own, s.warn}
	return remote.Place{
		Name:    fmt.Sprintf("kubernetes://%s%s/%s/%s", s.root.Host, strings.TrimRight(s.root.Path, "/"), s.Namespace, name),
		Largest: largestState,
		State:   remote.Ref{Bucket: leasedSecrets{state, lock}, Name: name},
		Own:     remote.Ref{Bucket: secrets{own, own, s.warn}, Name: "loam-" + name},
		Locks:   []remote.Locker{lock},
	}, nil
}

func (s *service) Workspaces(ctx context.Context) (names []string, _ error) {
	var found metav1.PartialObjectMetadataList
	query := url.Values{"labelSelector": {stateLabel + "=true," + suffixLabel + "=" + s.Suffix}}
	err := s.ask(ctx, http.MethodGet, s.secretsPath(), query, nil, &found)
	for _, secret := range found.Items {
		names = append(names, secret.Labels[workspaceLabel])
	}
	return names, err
}
