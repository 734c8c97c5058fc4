package tokenizer

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/dlclark/regexp2/v2"

	"github.com/recordmill/recordmill/internal/support/display"
)

// A pattern is plain text, or a regular expression in Oniguruma's syntax.
type pattern struct{ String, Regex string }

// patience is how long a regular expression may take on one text.
const patience = time.Minute

var errSlowPattern = errors.New("the tokenizer's regular expression takes too long on this text")

func (p pattern) finder() (finder, error) {
	if p.Regex == "" {
		return literal(p.String), nil
	}
	expression, err := regexp2.Compile(translate(p.Regex), regexp2.Multiline)
	if err != nil {
		return nil, fmt.Errorf("the pattern %s is not implemented: %s", display.Quote(p.Regex), display.Excerpt(err.Error()))
	}
	expression.MatchTimeout = patience
	return func(text []byte, visit func(start, end int)) error {
		if len(text) > mostPatternBytes {
			return errLongForPattern
		}
		// The library makes room for as many as it is allowed, so a short text is given no number.
		allowed := -1
		if len(text) > mostMatches {
			allowed = mostMatches + 1
		}
		matches, err := expression.FindAllStringIndex(string(text), allowed)
		if err != nil {
			return errSlowPattern
		}
		if len(matches) == allowed {
			return errLongForPattern
		}
		for _, match := range matches {
			visit(match[0], match[1])
		}
		return nil
	}, nil
}

// translate adds to the classes of letters and numbers the characters that are newer than Go's tables.
func translate(expression string) string {
	newer := func(c class, known *unicode.RangeTable) string {
		var ranges strings.Builder
		for r := rune(0); r <= unicode.MaxRune; r++ {
			if first := r; is(r, c) && !unicode.Is(known, r) {
				for is(r+1, c) {
					r++
				}
				fmt.Fprintf(&ranges, "%c-%c", first, r)
			}
		}
		return ranges.String()
	}
	var out strings.Builder
	additions, isInSet := map[string]string{}, false
	if strings.Contains(expression, `\p{`) {
		additions = map[string]string{`\p{L}`: newer(letter, unicode.L), `\p{N}`: newer(number, unicode.N)}
	}
	for len(expression) > 0 {
		token := expression[:1]
		if name := expression[:min(len(expression), len(`\p{L}`))]; additions[name] != "" {
			token = name
		} else if token == `\` {
			token = expression[:min(len(expression), 2)]
		}
		expression, isInSet = expression[len(token):], token == "[" || isInSet && token != "]"
		if added := additions[token]; added != "" && !isInSet {
			token = "[" + token + added + "]"
		} else {
			token += added
		}
		out.WriteString(token)
	}
	return out.String()
}
