// Package wire holds the messages of the provider plugin protocol. Generating it needs protoc.
package wire

//go:generate sh -c "protoc --plugin=protoc-gen-go=$DOLLAR(go tool -n protoc-gen-go) --go_out=paths=source_relative:. wire.proto"
