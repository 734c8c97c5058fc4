package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func respelling(change func(string) string) builtin {
	return plain(func(m *Machine, self Value) Value { return m.changeCase(m.str(self), change) })
}

func (m *Machine) changeCase(t *Text, change func(string) string) *Text {
	m.spend(1 + len(t.s)/4)
	return m.respell(t, change(t.s))
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// Beyond ASCII a character may become several, as ß does, or depend on its place in a word, as Σ does.

func lower(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return recase(s, func(int, rune) bool { return false })
}

func upper(s string) string {
	if isASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

func capitalize(s string) string {
	return recase(s, func(offset int, _ rune) bool { return offset == 0 })
}

func title(s string) string {
	return recase(s, func(_ int, previous rune) bool { return !isCased(previous) })
}

// recase puts some characters in title case, and the others in lower case.
func recase(s string, isTitled func(offset int, previous rune) bool) string {
	var result strings.Builder
	var previous rune
	for i, r := range s {
		switch titled := isTitled(i, previous); {
		case titled && r >= utf8.RuneSelf:
			result.WriteString(cases.Title(language.Und, cases.NoLower).String(string(r)))
		case titled:
			result.WriteRune(unicode.ToUpper(r))
		case r == 'İ':
			result.WriteString("i\u0307")
		case r == 'Σ' && endsWord(s[:i], s[i+len("Σ"):]):
			result.WriteRune('ς')
		default:
			result.WriteRune(unicode.ToLower(r))
		}
		previous = r
	}
	return result.String()
}

func endsWord(before, after string) bool {
	previous, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(before, isCaseIgnorable))
	next, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(after, isCaseIgnorable))
	return isCased(previous) && !isCased(next)
}

func isCaseIgnorable(r rune) bool {
	const withinWords = "'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a"
	return strings.ContainsRune(withinWords, r) || unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk)
}

func isLowerCase(r rune) bool { return unicode.IsLower(r) || unicode.Is(unicode.Other_Lowercase, r) }

func isUpperCase(r rune) bool { return unicode.IsUpper(r) || unicode.Is(unicode.Other_Uppercase, r) }

func isCased(r rune) bool { return isLowerCase(r) || isUpperCase(r) || unicode.IsTitle(r) }

func isLower(s string) bool { return hasOnlyCase(s, isLowerCase) }

func isUpper(s string) bool { return hasOnlyCase(s, isUpperCase) }

func hasOnlyCase(s string, hasCase func(rune) bool) bool {
	return strings.ContainsFunc(s, hasCase) && !strings.ContainsFunc(s, func(r rune) bool { return isCased(r) && !hasCase(r) })
}

// titleWords is the filter title, whose words are not those of the method.
func titleWords(s string) string {
	isBreak := func(r rune) bool { return IsSpace(r) || strings.ContainsRune("-({[<", r) }
	var result strings.Builder
	for s != "" {
		first, size := utf8.DecodeRuneInString(s)
		end := size
		if !isBreak(first) {
			end = len(s) - len(strings.TrimLeftFunc(s, func(r rune) bool { return !isBreak(r) }))
		}
		result.WriteString(upper(s[:size]) + lower(s[size:end]))
		s = s[end:]
	}
	return result.String()
}
