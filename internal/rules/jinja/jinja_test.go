package jinja_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/rules/jinja"
)

var limits = jinja.Limits{Steps: 100_000, Bytes: 4 << 20}

// render gives a template two messages, whose contents are the fields 1 and 2.
func render(source string) (jinja.Output, error) {
	template, err := jinja.Parse(source)
	if err != nil {
		return jinja.Output{}, err
	}
	var m jinja.Machine
	var messages []jinja.Value
	for i, words := range []string{" a<b ", "é\nz"} {
		message, content := m.NewDict(1), m.NewText([]byte(words))
		message.Turn = int32(i + 1)
		jinja.Label(content, message.Turn)
		message.Set(jinja.Literal("content"), content)
		messages = append(messages, message)
	}
	variables := map[string]jinja.Value{
		"messages":     m.NewList(messages),
		"strftime_now": jinja.Strftime(time.Date(2025, 3, 2, 0, 0, 0, 0, time.UTC)),
	}
	return m.Render(template, func(name string) jinja.Value { return variables[name] }, limits)
}

// The texts are those that Jinja2 renders.
var renderings = map[string]string{
	"{{ 1 }} {% if true %}b{% endif %}":                        "1 b",
	"{{ 1 }} {#- x #}b\n":                                      "1b",
	"{% if true %}\r\n \t{% if true %}b{% endif %}{% endif %}": "b",
	"a\n  {# x #}\n  {%+ if true +%}\nb{% endif %}":            "a\n  \nb",
	"{% raw %}{{ a }}{% endraw %}{{ 'a\n  {% \\x41\\q' }}":     "{{ a }}a\n  {% A\\q",

	`{{ missing }}{{ missing|length }}{{ [missing] }}{{ 1 if false }}`:          "0[Undefined]",
	`{{ [none, true, 1.0, 1e16, "it's", (1,), {1: 'é\x00'}] }}`:                 `[None, True, 1.0, 1e+16, "it's", (1,), {1: 'é\x00'}]`,
	`{{ 1 == 1.0 == true }} {{ [1] == (1,) }} {{ {'a': 1} == dict(a=1) }}`:      "True False True",
	`{{ -7 // 2 }} {{ -7 % 2 }} {{ 7 / 2 }} {{ 2 ** 3 ** 2 }} {{ 2.5|round }}`:  "-4 1 3.5 64 2.0",
	`{{ 'aéb'[1] }}{{ 'aéb'[::-1] }}{{ 'aéb'.find('b') }}{{ 'ß'|upper }}`:       "ébéa2SS",
	`{{ 'a,b,c'.split(',', 1) }}{{ ' a  b '.rsplit(none, 1) }}`:                 "['a', 'b,c'][' a', 'b']",
	`{{ '%s=%05.1f' % ('a', 2) }} {{ '{:>3}{k!r}'.format(1, k='x') }}`:          "a=002.0   1'x'",
	`{{ '<'|safe + '<' }} {{ '<'|safe ~ '<' }}`:                                 "<&lt; <<",
	`{{ {'b': [], 'a': 'é<'}|tojson(indent=1, sort_keys=true) }}`:               "{\n \"a\": \"é<\",\n \"b\": []\n}",
	`{{ {'b': 1, 'A': 2}|dictsort }}{{ {'items': 1}.items is callable }}`:       "[('A', 2), ('b', 1)]True",
	`{% set g = [0, 1, 2]|select %}{{ g|first }}{{ g|list }}{{ 'y' if g }}`:     "1[2]y",
	`{{ "a\n\nb"|indent(2, true) }}{{ strftime_now('|%d %b %Y') }}`:             "  a\n\n  b|02 Mar 2025",
	`{% set x = 1 %}{% for i in 'ab' %}{{ x }}{% set x = 2 %}{% endfor %}{{x}}`: "111",
	`{% if false %}{{ 1|nonsense }}{% endif %}`:                                 "",

	`{% for i in range(9) if i is odd %}{{ i }}{{ '.' if loop.last }}{% else %}-{% endfor %}`:             "1357.",
	`{% for i in [[1, [2]]] recursive %}({{ loop(i) if i is iterable else loop.depth }}){% endfor %}`:     "((2)((3)))",
	`{% macro f(a, b=a) %}{{ b }}{{ caller(2) }}{% endmacro %}{% call(x) f(1) %}{{ x + 1 }}{% endcall %}`: "13",
	`{% set x | upper %}a{% endset %}{% filter trim %} {{ x }} {% endfilter %}`:                           "A",

	`{% set n = namespace(l=[1]) %}{% set n.l = n.l + [2] %}{{ n.l + [3] }}{{ n.l + [4] }}{{ n.l }}`:  "[1, 2, 3][1, 2, 4][1, 2]",
	`{% set a = 'x' * 600 + 'a' %}{% set b = a + 'b' %}{% set c = a + 'c' %}{{ b[-2:] }}{{ c[-2:] }}`: "abac",
}

func TestRenderings(t *testing.T) {
	for source, want := range renderings {
		if out, err := render(source); err != nil || string(out.Text) != want {
			t.Errorf("%q gives %q, %v; want %q", source, out.Text, err, want)
		}
	}
}

const (
	tooLong  = "more than 100,000 steps"
	tooLarge = "more than 4"
	tooDeep  = "nests more than"
)

func growing(start, next string) string {
	return `{% set n = namespace(v=` + start + `) %}{% for i in range(300) %}{% set n.v = ` + next + ` %}{% endfor %}`
}

var failures = map[string]string{
	"\n\n{{ a.b }}":                    `line 3: "a" is undefined`,
	`{{ 'a' + none }}`:                 "a string and None cannot be joined by +",
	`{{ 1 % 0 }}`:                      "division by zero",
	`{{ [].append(1) }}`:               "cannot change a list, as append would",
	`{{ raise_exception('No way') }}`:  `it says "No way"`,
	`{{ 1|nonsense }}`:                 `there is no filter "nonsense"`,
	`{{ 1 is nonsense }}`:              `there is no test "nonsense"`,
	`{{ [1]|random }}`:                 `the filter "random" is not supported`,
	`{{ 'a'.encode() }}`:               `the method "encode" is not supported`,
	`{{ [1]|select }}`:                 "printing a generator is not supported",
	`{{ 2 ** 64 }}`:                    "more than 64 bits is not supported",
	`{% include 'secret' %}`:           `the tag "include" is not supported`,
	`{% if 1 %}`:                       "ends before elif or else or endif",
	`{% break %}`:                      "outside of a loop",
	`{{ (1 }}`:                         "unexpected",
	`{{ range(1000000) }}`:             "more than 100000 numbers",
	`{% set x = {} %}{% set x.a = 1%}`: "only a namespace",

	`{% macro f() %}a{% generation %}b{% endgeneration %}{% endmacro %}{{ f() }}`: "transformers would mark other text",

	`{% for i in range(999) %}{% for j in range(999) %}{% endfor %}{% endfor %}`:  tooLong,
	`{% set s = 'a' * 9999 %}{% for i in range(999) %}{{ 'b' in s }}{% endfor %}`: tooLong,
	`{% set l = [[[0] * 99] * 99] * 99 %}{{ l == l[:] }}`:                         tooLong,
	`{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}`:                             tooDeep,
	`{{ ` + strings.Repeat("(", 5000) + `1` + strings.Repeat(")", 5000) + ` }}`:   tooDeep,
	`{{ 1` + strings.Repeat("|abs", 5000) + ` }}`:                                 tooDeep,
	growing(`[]`, `[n.v]`) + `{{ n.v|tojson }}`:                                   tooDeep,
	growing(`[1]`, `n.v|select`) + `{{ n.v|list }}`:                               tooDeep,
	`{% set n = namespace() %}{% set n.n = n %}{{ n }}`:                           tooDeep,
	growing(`'ab'`, `n.v + n.v`):                                                  tooLarge,
	growing(`[1]`, `n.v + n.v`):                                                   tooLarge,
	`{{ ('a' * 9999).replace('a', 'b' * 9999) }}`:                                 tooLarge,
	`{{ range(9999)|join('a' * 9999) }}`:                                          tooLarge,
	`{{ 'ab' * 9000000000000000000 }}`:                                            tooLarge,
	`{{ [1, 2] * 9000000000000000000 }}`:                                          tooLarge,
	`{{ ('a\n' * 999)|indent(99999) }}`:                                           tooLarge,
	`{{ [[[1] * 999]]|tojson(indent=99999) }}`:                                    tooLarge,
	`{{ '%999999999s' % 1 }}`:                                                     tooLarge,
	`{{ '{:.999999999f}'.format(1) }}`:                                            tooLarge,
	`{{ 'a'.center(9000000000000000000) }}`:                                       tooLarge,
	`{{ [1]|batch(9000000000000000000, 0)|list }}`:                                tooLarge,
}

func TestFailures(t *testing.T) {
	for source, want := range failures {
		if _, err := render(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100q gives %v; want %q", source, err, want)
		}
	}
}

func TestAddingInALoopIsLinear(t *testing.T) {
	const source = `{% set n = namespace(s='', l=[]) %}{% for i in range(3000) %}` +
		`{% set n.s = n.s + 'abcdefgh' ~ i % 10 %}{% set n.l = n.l + [i] %}{% endfor %}{{ n.s|length }} {{ n.l|sum }}`
	if out, err := render(source); err != nil || string(out.Text) != "27000 4498500" {
		t.Errorf("got %q, %v", out.Text, err)
	}
}

// Each piece is shown with its field and its turn.
func TestOrigins(t *testing.T) {
	const first = `{% set c = messages[0].content %}`
	for source, want := range map[string]string{
		`^{% for m in messages %}[{{ m.content|trim }}{% endfor %}$`:         "^ 00|[ 01|a<b 11|[ 02|é\nz 22|$ 00|",
		`{% for i in range(2) %}{{ '[' + messages[i].content }}{% endfor %}`: "[ 01| a<b  11|[ 02|é\nz 22|",
		`{% macro f(m) %}[{% endmacro %}{{ f(messages[1]) }}$`:               "[ 02|$ 00|",
		`{{ messages[1].content|tojson }}`:                                   `" 00|é\nz 20|" 00|`,
		first + `{{ c.replace('<', '-')|upper }}`:                            " A 10|- 00|B  10|",
		first + `{{ ('x' + c).split('<')|join(c[1]) }}`:                      "x 00| aab  10|",
		first + `{{ '(%s)' % c|e }}`:                                         "( 00| a&lt;b  10|) 00|",

		`{% set n = namespace(s='') %}{% for m in messages %}{% set n.s = n.s ~ '[' %}{% endfor %}{{ n.s }}`: "[ 01|[ 02|",
	} {
		out, err := render(source)
		got, start := "", 0
		for _, mark := range out.Marks {
			got += fmt.Sprintf("%s %d%d|", out.Text[start:mark.End], mark.Field, mark.Turn)
			start = mark.End
		}
		if err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", source, got, err, want)
		}
	}
}

func FuzzRender(f *testing.F) {
	for source := range renderings {
		f.Add(source)
	}
	for source := range failures {
		f.Add(source[:min(len(source), 200)])
	}
	f.Fuzz(func(t *testing.T, source string) {
		out, err := render(source)
		if _, ok := errors.AsType[*jinja.Error](err); err != nil && !ok {
			t.Fatalf("the error %v is of another type", err)
		}
		start := 0
		for _, mark := range out.Marks {
			if mark.End <= start || !utf8.Valid(out.Text[start:mark.End]) {
				t.Fatalf("%v does not divide %q into characters", out.Marks, out.Text)
			}
			start = mark.End
		}
		if start != len(out.Text) {
			t.Fatalf("%v does not cover %q", out.Marks, out.Text)
		}
	})
}
