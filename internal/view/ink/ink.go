// Package ink colours text for a terminal, and keeps users' text from controlling it.
package ink

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Style is a terminal's code for one look.
type Style string

// The styles.
const (
	Bold      Style = "\x1b[1m"
	Underline Style = "\x1b[4m"
	Red       Style = "\x1b[31m"
	Green     Style = "\x1b[32m"
	Yellow    Style = "\x1b[33m"
	Cyan      Style = "\x1b[36m"
	Grey      Style = "\x1b[90m"

	reset = "\x1b[0m"
)

// Pen writes in colour if it is true, and plainly otherwise.
type Pen bool

// In returns the text in a style.
func (p Pen) In(style Style, text string) string {
	if !p || text == "" {
		return text
	}
	return string(style) + text + reset
}

// Line returns the text with a visible stand-in for every character, but the tab,
// that could move the cursor, change the colours or reorder what is shown.
func Line(text string) string {
	if !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	const controlPictures, deletePicture = '\u2400', '\u2421'
	var b strings.Builder
	for _, r := range text {
		switch {
		case !isUnsafe(r) || r == utf8.RuneError:
			b.WriteRune(r)
		case r < ' ':
			b.WriteRune(controlPictures + r)
		case r == unicode.MaxASCII:
			b.WriteRune(deletePicture)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// Text is [Line] for text that keeps its line ends.
func Text(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

func isUnsafe(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\t'
	}
	return r == utf8.RuneError || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// Count returns "1 block" or "2 blocks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
