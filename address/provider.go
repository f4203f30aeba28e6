package address

import (
	"errors"
	"fmt"
	"strings"

	tfaddr "github.com/hashicorp/terraform-registry-address"
)

// The two public registries. They serve the same providers under the same names.
const (
	DefaultRegistry   = "registry.opentofu.org"
	TerraformRegistry = "registry.terraform.io"
)

// Provider is a provider's source address: "registry.opentofu.org/hashicorp/null".
type Provider struct {
	Host, Namespace, Type string
}

// Builtin is the provider of terraform_data and terraform_remote_state.
var Builtin = Provider{"terraform.io", "builtin", "terraform"}

// ImpliedProvider returns the provider that a local name means when nothing gives its source.
func ImpliedProvider(localName string) Provider {
	if localName == Builtin.Type {
		return Builtin
	}
	return Provider{DefaultRegistry, "hashicorp", strings.ToLower(localName)}
}

// ParseProvider reads "[[host/]namespace/]type". The host defaults to
// [DefaultRegistry], and the namespace to "hashicorp".
func ParseProvider(source string) (Provider, error) {
	parsed, err := tfaddr.ParseProviderSource(source)
	if err != nil {
		if detailed, ok := errors.AsType[*tfaddr.ParserError](err); ok {
			err = errors.New(detailed.Detail)
		}
		return Provider{}, fmt.Errorf("invalid provider source %q: %w", source, err)
	}
	switch strings.Count(source, "/") {
	case 0:
		return ImpliedProvider(parsed.Type), nil
	case 1:
		return Provider{DefaultRegistry, parsed.Namespace, parsed.Type}, nil
	default:
		return Provider{parsed.Hostname.ForDisplay(), parsed.Namespace, parsed.Type}, nil
	}
}

func (p Provider) String() string { return p.Host + "/" + p.Namespace + "/" + p.Type }

// Short returns the address as a person would write it, without a default host.
func (p Provider) Short() string {
	if p.Host == DefaultRegistry {
		return p.Namespace + "/" + p.Type
	}
	return p.String()
}

// Canonical returns p with [TerraformRegistry] respelled as [DefaultRegistry].
// Two addresses name the same provider if their canonical forms are equal.
func (p Provider) Canonical() Provider {
	if p.Host == TerraformRegistry {
		p.Host = DefaultRegistry
	}
	return p
}

// Compare orders providers by their addresses.
func (p Provider) Compare(other Provider) int { return strings.Compare(p.String(), other.String()) }

// MarshalText implements [encoding.TextMarshaler].
func (p Provider) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Provider) UnmarshalText(text []byte) (err error) {
	*p, err = ParseProvider(string(text))
	return err
}

// ProviderConfig is one provider block, written or implied:
// `module.a.provider["registry.opentofu.org/hashicorp/null"].alias`.
type ProviderConfig struct {
	Module   Module
	Provider Provider
	Alias    string
}

func (c ProviderConfig) String() string {
	text := join(string(c.Module), `provider["`+c.Provider.String()+`"]`)
	if c.Alias != "" {
		text += "." + c.Alias
	}
	return text
}

// Canonical returns c with its provider's canonical address.
func (c ProviderConfig) Canonical() ProviderConfig {
	c.Provider = c.Provider.Canonical()
	return c
}

// ProviderInstance is one instance of a provider block. It has a key if the block has for_each.
type ProviderInstance struct {
	ProviderConfig
	Key Key
}

func (i ProviderInstance) String() string { return i.ProviderConfig.String() + i.Key.String() }

// MarshalText implements [encoding.TextMarshaler].
func (i ProviderInstance) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (i *ProviderInstance) UnmarshalText(text []byte) (err error) {
	*i, err = ParseProviderInstance(string(text))
	return err
}

// ParseProviderInstance reads a provider's address as a state file spells it. It takes
// the older spellings too: "provider.null.alias", and "-" for the namespace "hashicorp".
func ParseProviderInstance(text string) (ProviderInstance, error) {
	segments, err := scan(text)
	if err != nil {
		return ProviderInstance{}, err
	}
	steps, rest := cutSteps(segments)
	if len(rest) == 0 || rest[0].name != "provider" {
		return ProviderInstance{}, fmt.Errorf("%q is not the address of a provider configuration", text)
	}
	var found ProviderInstance
	found.Module = Root.Descend(steps).Module()
	if source, ok := rest[0].key.AsString(); ok {
		if found.Provider, err = ParseProvider(strings.Replace(source, "/-/", "/hashicorp/", 1)); err != nil {
			return ProviderInstance{}, err
		}
		rest = rest[1:]
	} else if len(rest) > 1 {
		found.Provider, rest = ImpliedProvider(rest[1].name), rest[2:]
	}
	if found.Provider == (Provider{}) || len(rest) > 1 {
		return ProviderInstance{}, fmt.Errorf("%q is not the address of a provider configuration", text)
	}
	if len(rest) == 1 {
		found.Alias, found.Key = rest[0].name, rest[0].key
	}
	return found, nil
}
