package expr

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// pythonSyntax is tried in order on an expression that does not parse. The first group is the place.
var pythonSyntax = []struct {
	pattern *regexp.Regexp
	remedy  string
}{
	{regexp.MustCompile(`\b(for)\b`), "write a list comprehension as xs.map(x, x + 1) or xs.filter(x, x > 0)"},
	{regexp.MustCompile(`\b(if)\b`), "write a if c else b as c ? a : b"},
	{regexp.MustCompile(`\b(is)\b`), "write is None as == null, and is not None as != null"},
	{regexp.MustCompile(`\b(not) +in\b`), "write x not in xs as !(x in xs)"},
	{regexp.MustCompile(`\b(and)\b`), "write and as &&"},
	{regexp.MustCompile(`\b(or)\b`), "write or as ||"},
	{regexp.MustCompile(`\b(not)\b`), "write not as !"},
	{regexp.MustCompile(`(\*\*)`), "write a ** b as pow(a, b)"},
	{regexp.MustCompile(`[^&](&)[^&]`), "write & as &&"},
	{regexp.MustCompile(`[^|](\|)[^|]`), "write | as ||"},
	{regexp.MustCompile(`[^=!<>](=)[^=]`), "to compare write =="},
	{regexp.MustCompile(`\[[^\]?]*(:)`), "write a slice as s.substring(a, b) or xs.slice(a, b)"},
	{regexp.MustCompile(`\b(f)["']`), `join text with +, as in "photos/" + string(id)`},
}

var pythonNames = map[string]string{"True": "true", "False": "false", "None": "null"}

var pythonFunctions = map[string]string{
	"len": "size(x)", "str": "string(x)", "float": "double(x)", "abs": "math.abs(x)", "round": "math.round(x)", "sqrt": "math.sqrt(x)",
	"min": "math.least(a, b)", "max": "math.greatest(a, b)", "lower": "s.lowerAscii()", "upper": "s.upperAscii()", "strip": "s.trim()",
	"startswith": "s.startsWith(prefix)", "endswith": "s.endsWith(suffix)", "isnan": "math.isNaN(x)", "isna": "x == null", "notna": "x != null",
	"isin": "x in [a, b]", "any": "xs.exists(x, x > 0)", "sorted": "xs.sort()", "range": "lists.range(n)", "zfill": `("000" + s).substring(size(s))`,
}

var stringPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)

// code returns the expression with the text inside its strings blanked out.
func (c *compilation) code() string {
	return stringPattern.ReplaceAllStringFunc(c.source.Text, func(quoted string) string {
		return `"` + strings.Repeat(" ", utf8.RuneCountInString(quoted)-2) + `"`
	})
}

func (c *compilation) explainSyntax(err *common.Error) {
	code := c.code()
	for _, trap := range pythonSyntax {
		if match := trap.pattern.FindStringSubmatchIndex(code); match != nil {
			c.problemAt(utf8.RuneCountInString(code[:match[2]]), "this is CEL, not Python: %s", trap.remedy)
			return
		}
	}
	message, _, _ := strings.Cut(strings.TrimPrefix(err.Message, "Syntax error: "), " expecting {")
	if strings.HasPrefix(message, "reserved") || slices.ContainsFunc(c.keys(), func(key string) bool { return strings.Contains(key, " ") && strings.Contains(code, key) }) {
		message += `; features["name"] reaches a feature of any name`
	}
	c.problemAt(c.indexOf(err.Location), "%s", display.Excerpt(strings.ReplaceAll(message, "'<EOF>'", "at the end")))
}

func (c *compilation) indexOf(at common.Location) int {
	index, _ := common.NewTextSource(c.source.Text).LocationOffset(at)
	return int(index)
}

func (e *Env) unknownName(name string) string {
	if own := pythonNames[name]; own != "" {
		return "this is CEL, not Python: write " + name + " as " + own
	}
	advice := cmp.Or(suggest(name, e.keys()), "; put text in quotes, and declare a field that is only needed here as a feature with store: false")
	return NoSuchFeature + " " + display.Quote(name) + advice
}

// suggest is display.Suggest, and also takes a name with nearly the same letters, since a spec has few features.
func suggest(name string, candidates []string) string {
	if advice := display.Suggest(name, candidates); advice != "" {
		return advice
	}
	alike := slices.DeleteFunc(slices.Clone(candidates), func(other string) bool { return !sharesLetters(name, other) })
	if nearest, _ := display.Nearest(name, alike); nearest != "" {
		return "; did you mean " + display.Quote(nearest) + "?"
	}
	return ""
}

// sharesLetters reports whether two names begin alike, and have two thirds of their letters in common.
func sharesLetters(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	if a == "" || b == "" || a[0] != b[0] {
		return false
	}
	var unmatched [256]int
	for _, letter := range []byte(a) {
		unmatched[letter]++
	}
	shared := 0
	for _, letter := range []byte(b) {
		if unmatched[letter] > 0 {
			unmatched[letter]--
			shared++
		}
	}
	return 3*shared >= 2*max(len(a), len(b))
}

func (e *Env) unknownFunction(name string) string {
	if own := pythonFunctions[name]; own != "" {
		return "CEL has no " + name + "; write " + own
	}
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(e.cel.Functions())), func(name string) bool {
		return strings.ContainsAny(name, "@_") && name != "hash_bucket"
	})
	return "there is no function " + display.Quote(name) + display.Suggest(name, known)
}

var overloadPattern = regexp.MustCompile(`^found no matching overload for '(.+)' applied to '(.*)'$`)

var fieldPattern = regexp.MustCompile(`^undefined field '(.+)'$`)

func (c *compilation) explainTypes(err *common.Error) {
	message := display.Escape(err.Message)
	if match := overloadPattern.FindStringSubmatch(message); match != nil {
		names := strings.Split(strings.TrimSuffix(strings.TrimPrefix(strings.Replace(match[2], ".(", ", ", 1), "("), ")"), ", ")
		names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
		operator, _ := operators.FindReverse(match[1])
		if match[1] == operators.Conditional {
			operator = "? :"
		}
		message = cmp.Or(operator, match[1]) + " does not take " + strings.Join(names, " and ") + c.conversionAdvice(names...)
	} else if match := fieldPattern.FindStringSubmatch(message); match != nil {
		var names []string
		for _, key := range c.keys() {
			names = append(names, c.byKey[key].name)
		}
		message = "the group has no feature " + display.Quote(match[1]) + suggest(match[1], names)
	} else if strings.HasPrefix(message, "type 'timestamp'") {
		message += "; write getHours(), getDate(), getMonth(), getFullYear() or getDayOfWeek()"
	}
	c.problemAt(c.indexOf(err.Location), "%s", message)
}

func (c *compilation) conversionAdvice(typeNames ...string) string {
	has := func(name string) bool { return slices.Contains(typeNames, name) }
	switch {
	case has("timestamp") && has("string"):
		return `; write a time as timestamp("2026-06-01T00:00:00Z")`
	case has("timestamp") && has("int"):
		return `; write a span as duration("90m"), or turn the time into seconds with int(t)`
	case has("string") && (has("int") || has("double") || has("uint")):
		return c.textAndNumberAdvice()
	case has("double") && (has("int") || has("uint")):
		return "; CEL converts no number by itself, so write 100 as 100.0, or an integer feature as double(x)"
	case has("int") && has("uint"):
		return "; write 100 as 100u, or convert with int(x)"
	case has("int") && has("bool"):
		return "; write x != 0 for a truth value, and b ? 1 : 0 for a number"
	case len(typeNames) == 2 && isListOfGroups(typeNames[0]) && isListOfGroups(typeNames[1]):
		return "; both groups need features of the same names and types"
	case has("int") && len(typeNames) == 1:
		return "; convert with double(x) or string(x)"
	}
	return ""
}

func isListOfGroups(typeName string) bool { return strings.HasPrefix(typeName, "list("+groupPrefix) }

// textAndNumberAdvice does not advise int(s) for a class label, whose name is no number.
func (c *compilation) textAndNumberAdvice() string {
	const forText = "convert with string(x), int(s) or double(s)"
	var label *schema.Leaf
	readsText := false
	for _, key := range c.keys() {
		switch f := c.byKey[key]; {
		case f.leaf == nil, !slices.Contains(c.reads, f.first), valueType(f.leaf) != types.StringType:
		case f.leaf.Feature.Type == schema.ClassLabel && !areNumbers(f.leaf.Feature.Names):
			label = cmp.Or(label, f.leaf)
		default:
			readsText = true
		}
	}
	if label == nil {
		return "; " + forText
	}
	names := slices.Concat(label.Feature.Names, []string{"cat", "dog"})
	advice := fmt.Sprintf("; the label %s stands for its class's name, so compare it with one, as in x == %s, "+
		"or give the names numbers, as in {%[2]s: 0, %s: 1}[x]", display.Quote(label.Key), display.Quote(names[0]), display.Quote(names[1]))
	if readsText {
		advice += "; for other text " + forText
	}
	return advice
}

func areNumbers(names []string) bool {
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !values.IsNumber([]byte(name)) })
}

func typeName(t *types.Type) string {
	return strings.ToLower(strings.TrimPrefix(t.String(), "google.protobuf."))
}

func describe(t *types.Type) string {
	if t.Kind() == types.IntKind {
		return "an int"
	}
	return "a " + display.Escape(typeName(t))
}

// checkFits finds a value that could not fit its feature in any record.
func (c *compilation) checkFits(root ast.Expr, f *field) {
	t, depth := c.typeOf(root), f.start
	if t.Kind() == types.OpaqueKind && len(t.Parameters()) == 1 {
		t = t.Parameters()[0] // an optional, which is missing if it is empty
	}
	for ; depth < f.end && t.Kind() == types.ListKind; depth++ {
		t = t.Parameters()[0]
	}
	kind, remedy := t.Kind(), ""
	switch {
	case kind == types.DynKind, f.leaf != nil && f.leaf.Feature.Type == schema.JSON:
		return
	case depth == f.end-1 && kind == types.StringKind && f.leaf != nil && f.leaf.Feature.Separator != "":
		return
	case f.leaf != nil && f.leaf.Feature.HasSamples() && depth == f.leaf.SequenceRank && isText(t):
		return // a sound's path or its file
	case depth < f.end:
		remedy = "the feature has a list there"
	case kind == types.ListKind:
		remedy = "the feature needs a higher sequence_rank for that"
	case (f.leaf == nil) != (kind == types.MapKind || kind == types.StructKind), kind == types.TypeKind:
		remedy = "that does not fit the feature"
	case f.leaf == nil:
		return
	case kind == types.DurationKind:
		remedy = "a feature cannot hold that; take getSeconds() or getMinutes() of it"
	case kind == types.TimestampKind && f.leaf.Feature.Type != schema.Timestamp:
		remedy = "that needs type: timestamp; int(t) gives its seconds"
	case f.leaf.DType.IsBytes() && f.leaf.Feature.Learn == nil && kind != types.StringKind && kind != types.BytesKind:
		remedy = "the feature holds text; convert with string(x)"
	case f.leaf.DType.IsFloat() && kind == types.IntKind && contains(root, func(e ast.Expr) bool {
		return isCall(e, operators.Divide) && c.typeOf(e).Kind() == types.IntKind
	}):
		remedy = "dividing integers drops the remainder; write double(a) / double(b), or double(a / b) if that is meant"
	default:
		return
	}
	c.problemAt(0, "the value is %s, and %s", describe(c.typeOf(root)), remedy)
}

// explainFailure words the interpreter's error for one record.
func explainFailure(err error) string {
	switch message := err.Error(); {
	case strings.Contains(message, "cost limit exceeded"):
		return errTooCostly.Error()
	case strings.Contains(message, "NaN values cannot be ordered"):
		return "NaN cannot be compared; begin with !math.isNaN(x) &&"
	case strings.HasPrefix(message, "internal error"):
		return "the expression cannot be computed for these values" // the rest is a panic in Go's words
	default:
		return display.Excerpt(message)
	}
}

// NoSuchFeature is in the message for each name that no feature has.
const NoSuchFeature = "there is no feature"
