package oniguruma

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// marked puts each match in angle brackets.
func marked(t *testing.T, expression, text string) string {
	t.Helper()
	p, err := Compile(expression)
	if err != nil {
		t.Fatal(expression, err)
	}
	result, from := "", 0
	if err := p.Find([]byte(text), func(start, end int) {
		result, from = result+text[from:start]+"<"+text[start:end]+">", end
	}); err != nil {
		t.Fatal(expression, err)
	}
	return result + text[from:]
}

func TestWhatPatternsMatch(t *testing.T) {
	for expression, want := range map[string]string{
		`[\p{L}&&[^\p{Han}]]+`: "<ab>数<é>",
		`[[:alpha:]]+`:         "<aé>:1[",
		`[[:punct:]]`:          "<$>a<,>",
		`\p{Punct}`:            "$a<,>",
		` ?[^(\s|[.,])]+`:      "<a>,< b]>(|",
		`[]a-]+`:               "<a]->b",
		`\d{1,3}+`:             "<12345>",
		`a{2}?b`:               "a<b><aab>",
		`a{,2}`:                "<aa><a>b<>",
		`a{,}`:                 "<a{,}>",
		`a++a|b?+b`:            "aa b <bb>",
		`(?>a|ab)c`:            "abc<ac>",
		`(?:ab)+?c?`:           "<ab><abc>",
		`\w+`:                  "<é_1²e\u0301>-\u200d",
		`[\w]+`:                "<é_1>²",
		`\bé`:                  "aé <é>",
		`^a|b$`:                "<a>a\n<a>b<b>\n<b>",
		`\n^`:                  "<\n>a\n",
		`a\Z|\Ab`:              "<b>a\nb<a>\n",
		`(?i:'s|k)`:            "<'S><'ſ><\u212a>",
		`a(?i)b|c`:             "c<aC><aB>",
		`(?m:.).`:              "<\na>a\n",
		`\h+`:                  " <0fA>g",
		`\s+(?!\S)`:            "a< > b< >",
		`(?<=a|bé)c`:           "a<c>bé<c>éc",
		`\x41\u00e9\x{6570}`:   "<Aé数>",
		`\p{Lowercase Letter}`: "A<\U00010d70>",
		`\P{^Cn}`:              "\U00010d4a<\u0378>",
	} {
		if got := marked(t, expression, strings.NewReplacer("<", "", ">", "").Replace(want)); got != want {
			t.Errorf("%s: got %+q, want %+q", expression, got, want)
		}
	}
}

func TestEachDerivedPropertyCompiles(t *testing.T) {
	for name, class := range derived {
		if _, err := Compile(class); err != nil {
			t.Error(name, err)
		}
	}
}

func TestWhatIsLackingIsNamed(t *testing.T) {
	for expression, want := range map[string]string{
		`(a)\1`: `the escape \1`, `\X`: `the escape \X`, `\xff`: `the escape \x`, `\p{Runic}`: `the property "Runic"`,
		`(?x)a`: "the group (?x)", `(?~a)`: "the group (?~", `(?<=a+)b`: "a look-behind", `(a*)*`: "a repeat of what may be empty",
		`(?i)é`: "beyond ASCII", `(?i:ss)`: "the letters ss", `a{3,1}`: "first number is the greater", `[[:vowel:]]`: "the class [:vowel:]",
		`(?:ab){99999}`: "steps", strings.Repeat("(", 200): "nesting", `(a`: "not closed", `[a`: "not closed", `*a`: "nothing to repeat",
	} {
		if _, err := Compile(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", expression, err, want)
		}
	}
}

func TestAHopelessSearchIsGivenUp(t *testing.T) {
	text := []byte(strings.Repeat("a", mostChoices))
	p, _ := Compile(`(?:a|a)+b`)
	if err := p.Find(text, func(int, int) {}); !errors.Is(err, ErrTooHard) {
		t.Error(err)
	}
	// This would take 2 to the 100 steps.
	if m := (matcher{program: p.program, text: text[:100], steps: 10_000}); m.run(0, 0) >= 0 || m.steps >= 0 {
		t.Error(m.steps, "steps are left")
	}
}

// shared matches the patterns that mean the same to Go's regexp.
var shared = regexp.MustCompile(`^(?:(?:[a-cé.]|\[\^?[a-cé]+\]|\))(?:[*+?]\??|\{1,2\})?|[(|])*$`)

func FuzzMatchesAreGosWhereTheSyntaxIsShared(f *testing.F) {
	for _, expression := range []string{`(a|ab)(c|bc)+`, `[^a]*?é|b{1,2}`, `(a+b?)*c`, `[\w&&[^a]](?<!b)\b`, `(?i:a)++(?=b)`} {
		f.Add(expression, "abcbc aabéb")
	}
	f.Fuzz(func(t *testing.T, expression, text string) {
		p, err := Compile(expression)
		if err != nil || len(text) > 16 || !utf8.ValidString(text) {
			return
		}
		var got [][]int
		if p.Find([]byte(text), func(start, end int) { got = append(got, []int{start, end}) }) != nil {
			return
		}
		other, err := regexp.Compile(expression)
		if err != nil || !shared.MatchString(expression) {
			return
		}
		if want := other.FindAllStringIndex(text, -1); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%s in %+q: got %v, want %v", expression, text, got, want)
		}
	})
}
