package tokenizer

import (
	"fmt"

	"github.com/recordmill/recordmill/internal/rules/tokenizer/oniguruma"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A pattern is plain text, or a regular expression in Oniguruma's syntax.
type pattern struct{ String, Regex string }

func (p pattern) finder() (finder, error) {
	if p.Regex == "" {
		return literal(p.String), nil
	}
	expression, err := oniguruma.Compile(p.Regex)
	if err != nil {
		return nil, fmt.Errorf("the pattern %s: %w", display.Quote(p.Regex), err)
	}
	return expression.Find, nil
}
