package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// celString matches a string of CEL: a raw one, or one with escapes.
const celString = `[bB]?[rR](?:""".*?"""|'''.*?'''|"[^"\r\n]*"|'[^'\r\n]*')|` +
	`[bB]?(?:"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"\r\n])*"|'(?:\\.|[^\\'\r\n])*')`

var (
	// celToken matches a string, in its first group, a comment, a string that never ends, a word or a variable.
	celToken = regexp.MustCompile(`(?s)(` + celString + `)|//[^\n]*|["'].*|\w+|` + variablePattern.String())
	// These match the pieces of a string's content.
	rawPiece     = regexp.MustCompile(`(?s)` + variablePattern.String() + `|.`)
	escapedPiece = regexp.MustCompile(`(?s)` + variablePattern.String() + `|\\.|.`)
)

// A filling copies an expression, and writes each variable as a literal. So no value is ever read as code.
type filling struct {
	from    Expression
	valueOf func(reference string) string
	text    strings.Builder
	at      []Position
	// next is the index in from of the character that is copied next.
	next int
}

// withVariables fills in those of a node's expression. What stands for a variable has the position of its $.
func (d *Decoder) withVariables(n *yaml.Node, e Expression) Expression {
	if !variablePattern.MatchString(e.Text) {
		return e
	}
	f := &filling{from: e}
	f.valueOf = func(reference string) string {
		value := d.variable(reference, e.Position(f.next))
		if !utf8.ValidString(value) {
			d.Problem(n, "the value of %s is not UTF-8", reference)
		}
		return value
	}
	end := 0
	for _, match := range celToken.FindAllStringSubmatchIndex(e.Text, -1) {
		f.copy(e.Text[end:match[0]])
		f.token(e.Text[match[0]:match[1]], match[2] >= 0)
		end = match[1]
	}
	f.copy(e.Text[end:])
	return Expression{Text: f.text.String(), at: f.at}
}

// variable returns the value for ${NAME}.
func (d *Decoder) variable(reference string, at Position) string {
	name := reference[2 : len(reference)-1]
	value, ok := d.vars[name]
	if !ok && d.budget >= 0 {
		d.problems.Add(at, "%s has no value; give it with --var %s=value", reference, name)
	}
	return value
}

func (f *filling) copy(text string) {
	for _, r := range text {
		f.replace(string(r), string(r))
	}
}

// replace passes over some of the expression, and writes another text for it.
func (f *filling) replace(old, text string) {
	f.text.WriteString(text)
	f.at = append(f.at, slices.Repeat([]Position{f.from.Position(f.next)}, utf8.RuneCountInString(text))...)
	f.next += utf8.RuneCountInString(old)
}

func (f *filling) token(token string, isString bool) {
	switch {
	case token[0] == '$':
		// Parentheses keep a literal from joining its neighbours, as a minus, a digit or an empty string would.
		f.replace(token, "("+literal(f.valueOf(token))+")")
	case isString && variablePattern.MatchString(token):
		f.stringLiteral(token)
	default:
		f.copy(token)
	}
}

// stringLiteral writes a string of any style as one with escapes in plain double quotes, which can hold any value.
func (f *filling) stringLiteral(token string) {
	open := strings.IndexAny(token, `"'`)
	prefix, quote := strings.ToLower(token[:open]), token[open:open+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(token[open:], triple) {
		quote = triple
	}
	pieces := escapedPiece
	if strings.HasSuffix(prefix, "r") {
		pieces = rawPiece
	}
	f.replace(token[:open+len(quote)], "("+strings.TrimSuffix(prefix, "r")+`"`)
	for _, piece := range pieces.FindAllString(token[open+len(quote):len(token)-len(quote)], -1) {
		switch {
		case strings.HasPrefix(piece, "${"):
			f.replace(piece, escaped(f.valueOf(piece)))
		case len(piece) > 1 && piece[0] == '\\':
			f.copy(piece)
		default:
			f.replace(piece, escaped(piece))
		}
	}
	f.replace(quote, `")`)
}

// literal writes a value as a number or a bool if JSON would read it as one, and else as a string.
func literal(value string) string {
	_, notInt := strconv.ParseInt(value, 10, 64)
	_, notUint := strconv.ParseUint(value, 10, 64)
	_, notFloat := strconv.ParseFloat(value, 64)
	switch {
	case value == "true", value == "false":
		return value
	case !jsonNumberPattern.MatchString(value):
	case notInt == nil, notFloat == nil && strings.ContainsAny(value, ".eE"):
		return value
	case notUint == nil:
		return value + "u"
	}
	return `"` + escaped(value) + `"`
}

// escaped writes text for the inside of double quotes, of a string or of bytes.
func escaped(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"', r == '\\':
			out.WriteString(`\` + string(r))
		case r < ' ':
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
