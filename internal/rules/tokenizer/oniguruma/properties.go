package oniguruma

import (
	_ "embed" // for the properties
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// propertiesText has a line for each general category, script or other property: its name, and its ranges in hexadecimal.
//
//go:embed properties.txt
var propertiesText string

// derived has the properties that are made of others, and other names for them.
var derived = map[string]string{
	"l": `[\p{LC}\p{Lm}\p{Lo}]`, "lc": `[\p{Lu}\p{Ll}\p{Lt}]`, "m": `[\p{Mn}\p{Mc}\p{Me}]`, "n": `[\p{Nd}\p{Nl}\p{No}]`,
	"p": `[\p{Pc}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}]`, "s": `[\p{Sm}\p{Sc}\p{Sk}\p{So}]`, "z": `[\p{Zs}\p{Zl}\p{Zp}]`,
	"c": `[^\p{L}\p{M}\p{N}\p{P}\p{S}\p{Z}]`, "cn": `[\p{C}&&[^\p{Cc}\p{Cf}\p{Co}]]`, "cs": `[^\p{Any}]`,
	"any": `[\x{0}-\x{10ffff}]`, "assigned": `[^\p{Cn}]`, "ascii": `[\x{0}-\x{7f}]`,
	"alnum": `[\p{Alpha}\d]`, "blank": `[\t\p{Zs}]`, "xdigit": `[0-9A-Fa-f]`, "word": `[\p{Alpha}\p{M}\d\p{Pc}]`,
	"graph": `[^\s\p{Cc}\p{Cn}]`, "print": `[\p{Graph}\p{Zs}]`, "posixpunct": `[\p{P}\p{S}]`,
	"alphabetic": `[\p{Alpha}]`, "uppercase": `[\p{Upper}]`, "lowercase": `[\p{Lower}]`, "whitespace": `[\s]`,
}

// known keeps each property that has been asked for.
var known sync.Map

func plainName(name string) string {
	return strings.ToLower(strings.NewReplacer(" ", "", "_", "", "-", "").Replace(name))
}

// property returns the characters of one, by any spelling of its name.
func property(name string) (_ set, ok bool) {
	name = plainName(name)
	if s, isKnown := known.Load(name); isKnown {
		return s.(set), true
	}
	s, ok := findProperty(name)
	if ok {
		known.Store(name, s)
	}
	return s, ok
}

func findProperty(name string) (_ set, ok bool) {
	if class, isDerived := derived[name]; isDerived {
		tree, _ := parse(class) // a test compiles them all
		return tree.set, true
	}
	for line := range strings.Lines(propertiesText) {
		if own, ranges, _ := strings.Cut(line, " "); own != "#" && plainName(own) == name {
			return parseRanges(ranges), true
		}
	}
	for long, short := range unicode.CategoryAliases {
		if plainName(long) == name {
			return property(short)
		}
	}
	return nil, false
}

func parseRanges(text string) (s set) {
	for pair := range strings.FieldsSeq(text) {
		from, to, _ := strings.Cut(pair, "-")
		first, _ := strconv.ParseInt(from, 16, 32) // the file is generated
		last, _ := strconv.ParseInt(to, 16, 32)
		s = append(s, characterRange{rune(first), rune(last)})
	}
	return s
}

// builtIn returns a property that is certain to exist.
func builtIn(name string) set {
	s, _ := property(name)
	return s
}

// bareWord is \w outside a class, where Oniguruma looks up the first 256 characters in a table that also has ², ³, ¹ and fractions.
func bareWord() set { return builtIn("word").or(set{{0xb2, 0xb3}, {0xb9, 0xb9}, {0xbc, 0xbe}}) }
