package plugin

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/loam/loam/internal/provider/plugin/wire"
	"github.com/loam/loam/internal/schema"
)

// A cache file is this line, a wire.CachedSchema, and the CRC-32 of both. Any other file is rebuilt.
const cacheHeader = "loam schema 1\n"

// KnownSchema implements [provider.Source].
func (s *Source) KnownSchema() *schema.Provider {
	file, err := os.ReadFile(s.SchemaFile)
	end := len(file) - crc32.Size
	if err != nil || end < len(cacheHeader) || !bytes.HasPrefix(file, []byte(cacheHeader)) || binary.BigEndian.Uint32(file[end:]) != crc32.ChecksumIEEE(file[:end]) {
		return nil
	}
	var answers wire.CachedSchema
	if proto.Unmarshal(file[len(cacheHeader):end], &answers) != nil {
		return nil
	}
	known, err := decodeProvider(&answers)
	if err != nil {
		return nil
	}
	s.cached.Store(true)
	return known
}

// Schema implements [provider.Provider].
func (c *client) Schema() (*schema.Provider, error) {
	var described, identities wire.Raw
	if err := c.invoke("GetProviderSchema", &wire.Raw{}, &described); err != nil {
		return nil, err
	}
	if err := c.invoke("GetResourceIdentitySchemas", &wire.Raw{}, &identities); err != nil && status.Code(err) != codes.Unimplemented {
		return nil, err
	}
	answers := &wire.CachedSchema{Schema: described.ProtoReflect().GetUnknown(), Identities: identities.ProtoReflect().GetUnknown()}
	decoded, err := decodeProvider(answers)
	if err == nil && c.source.SchemaFile != "" && !c.source.cached.Swap(true) {
		_ = writeCache(c.source.SchemaFile, answers) // with no cache, the next run just asks again
	}
	return decoded, err
}

// writeCache needs no rename or sync: a reader takes only a file whose checksum holds.
func writeCache(path string, answers *wire.CachedSchema) error {
	file, err := proto.MarshalOptions{}.MarshalAppend([]byte(cacheHeader), answers)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file)), 0o600)
}
