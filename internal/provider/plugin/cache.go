package plugin

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/loam/loam/internal/provider/plugin/wire"
)

// schemaCache keeps the schemas that one package has given, and the surroundings in which it gave each.
// A schema may depend on the provider's environment and working folder, so none is used in other surroundings.
//
//	names          the variables that the binary could read; see [namesIn]
//	schema-DIGEST  a wire.CachedSchema
//	seen-DIGEST    the name of the schema's file, for the surroundings with this digest
//
// Each file is a header line, its content, and the CRC-32 of both. Any other file is rebuilt.
type schemaCache struct {
	dir string
	// seen returns the name of the file for this run's surroundings, or "" if they cannot be told.
	seen func() string
}

const cacheHeader = "loam schema 3\n"

// cache returns nil for a provider that is simply asked in each run. A small one answers at once, or is a script that may run anything.
func (s *Source) cache() *schemaCache {
	s.opening.Do(func() {
		if s.CacheDir == "" || s.Reattach != nil || s.isSmall() {
			return
		}
		c := &schemaCache{dir: s.CacheDir}
		c.seen, s.opened = sync.OnceValue(func() string {
			digest, err := s.surroundings(c.names(s.Executable))
			if err != nil {
				return ""
			}
			return "seen-" + digest
		}), c
	})
	return s.opened
}

func (c *schemaCache) names(executable string) variableNames {
	names := c.read("names")
	if names == nil {
		if names = namesIn(executable); names != nil {
			_ = c.write("names", names) // without it, the next run just reads the binary again
		}
	}
	return names
}

func (c *schemaCache) isEmpty() bool {
	_, err := os.Stat(c.dir)
	return err != nil
}

// lookUp returns the answers that were given in these surroundings, or nil.
func (c *schemaCache) lookUp() *wire.CachedSchema {
	// An empty cache has nothing for any surroundings, so the fetch need not wait for them to be worked out.
	if c.isEmpty() || c.seen() == "" {
		return nil
	}
	var answers wire.CachedSchema
	if content := c.read(filepath.Base(string(c.read(c.seen())))); content == nil || proto.Unmarshal(content, &answers) != nil {
		return nil
	}
	return &answers
}

// keep notes that the provider has given these answers in this run's surroundings.
func (c *schemaCache) keep(answers *wire.CachedSchema) error {
	if c.seen() == "" {
		return nil
	}
	content, err := canonical(answers)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(content)
	name := "schema-" + hex.EncodeToString(sum[:16])
	if c.read(name) == nil {
		err = c.write(name, content)
	}
	return errors.Join(err, c.write(c.seen(), []byte(name)))
}

// canonical puts in order what a provider lists in any, so that all the surroundings that give one schema share its file.
func canonical(answers *wire.CachedSchema) ([]byte, error) {
	var described wire.ProviderSchema
	var identities wire.IdentitySchemas
	failure := errors.Join(proto.Unmarshal(answers.Schema, &described), proto.Unmarshal(answers.Identities, &identities))
	encode := func(message proto.Message) []byte {
		encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
		failure = errors.Join(failure, err)
		return encoded
	}
	described.ProtoReflect().SetUnknown(nil) // the kinds of type that loam lacks; one that it gains needs a new cacheHeader
	content := encode(&wire.CachedSchema{Schema: encode(&described), Identities: encode(&identities)})
	return content, failure
}

func (c *schemaCache) read(name string) []byte {
	file, err := os.ReadFile(filepath.Join(c.dir, name))
	end := len(file) - crc32.Size
	if err != nil || end < len(cacheHeader) || !bytes.HasPrefix(file, []byte(cacheHeader)) ||
		binary.BigEndian.Uint32(file[end:]) != crc32.ChecksumIEEE(file[:end]) {
		return nil
	}
	return file[len(cacheHeader):end]
}

// write needs no rename or sync: a reader takes only a file whose checksum holds.
func (c *schemaCache) write(name string, content []byte) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	file := append([]byte(cacheHeader), content...)
	return os.WriteFile(filepath.Join(c.dir, name), binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file)), 0o600)
}
