package syntax

import (
	"bytes"
	"regexp"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/loam/loam/internal/sys/parallel"
)

// A long file is parsed in pieces. They share the cores, their tokens are never all in
// memory at once, and most are too short to need the scan that bounds their nesting.
const (
	longFile  = 32 << 10
	pieceSize = 4 << 10
)

// betweenBlocks matches the likely last line of a top-level block, and the first byte after it.
// That is no byte order mark, which the parser would skip at the start of a piece.
var betweenBlocks = regexp.MustCompile(`\n(}|[a-z]+ ".*})\r?\n[[:ascii:]]`)

type piece struct {
	text  []byte
	start hcl.Pos
}

func cutIntoPieces(text []byte) (pieces []piece) {
	start := hcl.InitialPos
	for len(text) > pieceSize {
		match := betweenBlocks.FindIndex(text[pieceSize:])
		if match == nil {
			break
		}
		end := pieceSize + match[1] - 1
		pieces = append(pieces, piece{text[:end], start})
		start.Line, start.Byte, text = start.Line+bytes.Count(text[:end], []byte("\n")), start.Byte+end, text[end:]
	}
	return append(pieces, piece{text, start})
}

// parseInPieces returns what parsing the whole text would, or nil. A cut that falls inside a
// block, a heredoc or a comment leaves that open, so pieces that all parse were cut rightly.
func parseInPieces(name string, text []byte) *hcl.File {
	if len(text) < longFile {
		return nil
	}
	pieces := cutIntoPieces(text)
	if len(pieces) == 1 {
		return nil
	}
	files := make([]*hcl.File, len(pieces))
	var failed atomic.Bool
	_ = parallel.Each(len(pieces), func(i int) error {
		if !failed.Load() {
			if files[i] = pieces[i].parse(name); files[i] == nil {
				failed.Store(true)
			}
		}
		return nil
	})
	if failed.Load() {
		return nil
	}
	whole := files[0].Body.(*hclsyntax.Body)
	for _, file := range files[1:] {
		body := file.Body.(*hclsyntax.Body)
		whole.Blocks, whole.SrcRange.End, whole.EndRange = append(whole.Blocks, body.Blocks...), body.SrcRange.End, body.EndRange
	}
	files[0].Bytes = text
	return files[0]
}

// parse returns nil unless the piece is sound, and holds only blocks: an argument might be set again in another.
func (p piece) parse(name string) *hcl.File {
	if checkNesting(p.text, name, p.start, hclsyntax.LexConfig) != nil {
		return nil
	}
	file, diags := hclsyntax.ParseConfig(p.text, name, p.start)
	if len(diags) > 0 || len(file.Body.(*hclsyntax.Body).Attributes) > 0 {
		return nil
	}
	return file
}
