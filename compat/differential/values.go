package differential

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A maker writes the source text of one random expression.
type maker func(*generator) string

type generator struct {
	*rand.Rand
	unknowns bool // whether some values are unknown while planning
	depth    int
}

func pick[T any](g *generator, choices []T) T { return choices[g.IntN(len(choices))] }

// source chooses among expressions that are separated by spaces.
func source(expressions string) maker {
	choices := strings.Fields(expressions)
	return func(g *generator) string { return pick(g, choices) }
}

// oneOf chooses among string literals, given as they stand between the quotes.
func oneOf(literals ...string) maker {
	return func(g *generator) string { return `"` + pick(g, literals) + `"` }
}

// glued makes a string of up to limit pieces.
func glued(limit int, pieces ...string) maker {
	return func(g *generator) string {
		return `"` + strings.Join(g.several(limit, func(g *generator) string { return pick(g, pieces) }), "") + `"`
	}
}

// inOrder makes a string with one choice from each group, whose choices are separated by |.
func inOrder(groups ...string) maker {
	return func(g *generator) string {
		var text strings.Builder
		for _, group := range groups {
			text.WriteString(pick(g, strings.Split(group, "|")))
		}
		return `"` + text.String() + `"`
	}
}

func either(makers ...maker) maker {
	return func(g *generator) string { return pick(g, makers)(g) }
}

func wrapped(pattern string, inner maker) maker {
	return func(g *generator) string { return fmt.Sprintf(pattern, inner(g)) }
}

func (g *generator) several(limit int, element maker) []string {
	elements := make([]string, g.IntN(limit+1))
	for i := range elements {
		elements[i] = element(g)
	}
	return elements
}

// size is the most elements that a collection may have. A few are long, since engines treat those apart.
func (g *generator) size() int {
	if g.depth == 1 && g.IntN(12) == 0 {
		return 40
	}
	return 3
}

// odd mostly gives what usual makes, and at times a null, sensitive, unknown or unrelated value.
func (g *generator) odd(usual maker) string {
	g.depth++
	defer func() { g.depth-- }()
	switch roll := g.IntN(30 * g.depth); {
	case roll == 0:
		return source(`null null tostring(null) tonumber(null) (true?null:tolist(["a"])) (true?null:tomap({a=1})) (true?null:{a=1})`)(g)
	case roll == 1:
		return anything(g)
	case roll < 5:
		return "sensitive(" + usual(g) + ")"
	case roll < 16 && g.unknowns:
		return unknown(g, usual)
	}
	return usual(g)
}

func unknown(g *generator, usual maker) string {
	if g.IntN(2) == 0 {
		return fmt.Sprintf(`(timestamp() == "" ? %s : %s)`, usual(g), pick(g, []string{"null", usual(g)}))
	}
	return source(`timestamp() "ab${timestamp()}" jsondecode(timestamp()) sensitive(timestamp()) sensitive(jsondecode(timestamp()))`)(g)
}

func sequenceOf(element maker) maker {
	return func(g *generator) string {
		tuple := "[" + strings.Join(g.several(g.size(), func(g *generator) string { return g.odd(element) }), ", ") + "]"
		return fmt.Sprintf(pick(g, []string{"%s", "%s", "%s", "tolist(%s)", "toset(%s)"}), tuple)
	}
}

func mappingOf(element maker) maker {
	return func(g *generator) string {
		limit := g.size()
		entries := g.several(limit, func(g *generator) string {
			if limit > 3 {
				return fmt.Sprintf("k%d = %s", g.IntN(100), g.odd(element))
			}
			return word(g) + " = " + g.odd(element)
		})
		return fmt.Sprintf(pick(g, []string{"%s", "%s", "tomap(%s)"}), "{"+strings.Join(entries, ", ")+"}")
	}
}

func word(g *generator) string {
	return oneOf("a", "a", "b", "c", "B", "", "1", "é", "a b", "true")(g)
}

func text(g *generator) string {
	return either(word, glued(5, "a", "b", "ab", "Z", " ", `\n`, `\r\n`, `\t`, "/", ".", ",", "-", "0", "1", "é", `e\u0301`, "ß", "İ",
		"👍🏽", "日本", `\"`, `\\`, "<", "&", "'", ": ", "#", `\u0000`, `\u00a0`, `\u2028`, `\ufeff`, "%20", "+", "null", "yes", "1e3", "$ "))(g)
}

func small(g *generator) string { return fmt.Sprint(g.IntN(8) - 2) }

func number(g *generator) string {
	chosen := either(small, small, source(`0.5 -0.5 0.1 1.10 2.675 -0 255 1e3 1e21 1e-7 1e100 (1/3) (0.1+0.2) pow(0.1,1) (1/0) "7" "-1.5"
		4294967296 9007199254740993 9223372036854775807 9223372036854775808 -9223372036854775809 12345678901234567890.123`))(g)
	if chosen == "-0" && g.depth > 1 {
		// A set can hold both zeros, but a peer's plan stores them as one.
		return "0"
	}
	return chosen
}

func boolean(g *generator) string { return source(`true true false "true"`)(g) }

func scalar(g *generator) string { return either(word, text, small, number, boolean)(g) }

func anything(g *generator) string {
	if g.depth > 2 {
		return scalar(g)
	}
	return either(scalar, scalar, sequence, mapping)(g)
}

func elementKind(g *generator) maker {
	return pick(g, []maker{word, word, small, number, scalar, anything, sequenceOf(word), mappingOf(small)})
}

func sequence(g *generator) string { return sequenceOf(elementKind(g))(g) }

func mapping(g *generator) string { return mappingOf(elementKind(g))(g) }
