package encryption

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/loam/loam/internal/sys/environ"
)

// exchange runs a program of OpenTofu's protocols. That prints a line which names its protocol, reads one JSON value and prints another.
// No error quotes its standard output, which holds a key or a state.
func exchange(ctx context.Context, around environ.Local, command []string, protocol string, question, answer any) error {
	input, err := json.Marshal(question, lenient)
	if err != nil {
		return err
	}
	var complaints strings.Builder
	program := around.Env.Command(ctx, command[0], command[1:]...)
	program.Dir, program.Stdin, program.Stderr = around.Dir, bytes.NewReader(input), &complaints
	program.WaitDelay = time.Second // an agent that it starts may hold its output open
	output, err := program.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return errors.New(strings.TrimSpace(fmt.Sprintf("%s: %s\n%s", command[0], err, &complaints)))
	}
	var header struct {
		Magic   string `json:"magic"`
		Version int    `json:"version"`
	}
	switch first, rest, _ := bytes.Cut(output, []byte("\n")); {
	case json.Unmarshal(first, &header) != nil || header.Magic != protocol:
		return fmt.Errorf(`%s did not begin with the line {"magic": %q, "version": 1}`, command[0], protocol)
	case header.Version != 1:
		return fmt.Errorf("%s speaks version %d of its protocol, and loam knows version 1", command[0], header.Version)
	case json.Unmarshal(rest, answer, lenient, json.MatchCaseInsensitiveNames(true)) != nil:
		return fmt.Errorf("%s did not answer with the JSON of its protocol", command[0])
	}
	return nil
}

// keyProgram is the key provider "external". The key that it gives for reading need not be the one that it gave for writing.
type keyProgram struct {
	Command []string `arg:"command,required,list"`

	around environ.Local
}

type programNote struct {
	Data jsontext.Value `json:"external_data"`
}

type programKeys struct {
	Keys struct {
		Encryption []byte `json:"encryption_key"`
		Decryption []byte `json:"decryption_key"`
	} `json:"keys"`
	Meta programNote `json:"meta"`
}

func (k *keyProgram) check() error {
	if len(k.Command) == 0 {
		return errors.New("command must name a program")
	}
	return nil
}

func (k *keyProgram) ask(ctx context.Context, note programNote) (answer programKeys, _ error) {
	err := exchange(ctx, k.around, k.Command, "OpenTofu-External-Key-Provider", note, &answer)
	return answer, err
}

func (k *keyProgram) generate(ctx context.Context, _ []byte) ([]byte, any, error) {
	answer, err := k.ask(ctx, programNote{})
	if err == nil && len(answer.Keys.Encryption) == 0 {
		err = fmt.Errorf("%s gave no encryption_key", k.Command[0])
	}
	return answer.Keys.Encryption, answer.Meta, err
}

func (k *keyProgram) restore(ctx context.Context, _, note []byte) ([]byte, error) {
	var stored programNote
	if json.Unmarshal(note, &stored) != nil {
		return nil, errBadNote
	}
	answer, err := k.ask(ctx, stored)
	if err == nil && len(answer.Keys.Decryption) == 0 {
		err = fmt.Errorf("%s gave no decryption_key", k.Command[0])
	}
	return answer.Keys.Decryption, err
}

// cipherPrograms is the method "external".
type cipherPrograms struct {
	encrypt, decrypt []string
	around           environ.Local
}

// run passes a payload through one of the two. The key may be nil.
func (p *cipherPrograms) run(ctx context.Context, command []string, key, payload []byte) ([]byte, error) {
	type message struct {
		Key     []byte `json:"key,omitempty"`
		Payload []byte `json:"payload"`
	}
	var answer message
	err := exchange(ctx, p.around, command, "OpenTofu-External-Encryption-Method", message{key, payload}, &answer)
	if err == nil && len(answer.Payload) == 0 { // which would be stored as a state, or taken for none
		err = fmt.Errorf("%s gave no payload", command[0])
	}
	return answer.Payload, err
}
