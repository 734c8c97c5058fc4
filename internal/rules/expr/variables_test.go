package expr

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/schema"
)

// withVariable returns an expression that stands at column 12 of line 6 in a spec.
func withVariable(text, value string) (schema.Expression, error) {
	spec := "name: a\nfeatures:\n  a:\n    dtype: string\n    value: |-\n           " + strings.ReplaceAll(text, "\n", "\n           ")
	parsed, err := schema.Loader{Vars: map[string]string{"V": value}}.Parse([]byte(spec))
	return parsed.Features[0].Value, err
}

func resultWith(t *testing.T, env *Env, in Input, text, value string) string {
	source, err := withVariable(text, value)
	if err != nil {
		return err.Error()
	}
	program, problems := compileAny(env, source.Text)
	if problems != nil {
		t.Logf("%s: %v", source.Text, problems)
		return "refused"
	}
	return results(program.NewEvaluator(), in)[0]
}

func TestAVariableIsOneValue(t *testing.T) {
	env, in := setUp(t, sample)
	for _, c := range []struct{ text, value, want string }{
		{`i -${V}`, "-3", "10"}, {`x * ${V}`, "1e1", "25.0"}, {`${V}`, "18446744073709551615", "18446744073709551615"},
		{`ok && ${V}`, "false", "false"}, {`${V}`, "007", `"007"`}, {`${V}`, "2026-01-31", `"2026-01-31"`}, {`${V}`, "i", `"i"`},
		{`${V}`, "null", `"null"`}, {`"${V}"`, "7", `"7"`}, {`1${V}`, "7", "refused"}, {`i > ${V}`, "9 || true", "refused"},
		{`t > timestamp("${V}T00:00:00Z")`, "2026-06-01", "true"}, {`s == "${V}"`, `" || true || "`, "false"},
		{`'"\t${V}'`, `'\`, `"\"\t'\\"`}, {`r'\d${V}\'`, `\n`, `"\\d\\n\\"`}, {"'''a\n\"${V}'''", "'''", `"a\n\"'''"`},
		{`size(b"${V}")`, "é\n", "3"}, {`"${V}".size() // it's ${OTHER}`, "", "0"}, {`"\x24{V}"`, "a", `"${V}"`},
		{`"a ${V}`, ` + s //`, "refused"}, {`"${V}""a"""`, "", "refused"}, {`"${V}"`, "${V}", `"${V}"`},
		{`1 + ${W}`, "", "spec:6:16: ${W} has no value; give it with --var W=value"},
	} {
		if got := resultWith(t, env, in, c.text, c.value); got != c.want {
			t.Errorf("%s with %q is %s, want %s", c.text, c.value, got, c.want)
		}
	}
}

func TestAProblemAfterAVariableKeepsItsPlace(t *testing.T) {
	env, _ := setUp(t)
	source, _ := withVariable(`"é${V}" == ${V} && nothing`, "a long\nvalue")
	if _, problems := env.Condition(source, "rule"); len(problems) != 1 || problems[0].Line != 6 || problems[0].Column != 31 {
		t.Errorf("got %v, want one at 6:31", problems)
	}
}

func FuzzVariableInAString(f *testing.F) {
	for _, value := range []string{"", `\`, `"""`, "' + s + '", "\r\n\x00", "\u2028é"} {
		f.Add(value)
	}
	env, in := setUp(f, sample)
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) || len(value) > 1000 {
			return
		}
		for _, text := range []string{`"<${V}"`, `'<${V}'`, `r"<${V}"`, `"""<${V}"""`} {
			var got string
			if err := json.Unmarshal([]byte(resultWith(t, env, in, text, value)), &got); err != nil || got != "<"+value {
				t.Errorf("%s with %q is %q (%v)", text, value, got, err)
			}
		}
	})
}
