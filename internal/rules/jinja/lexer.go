package jinja

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenData
	tokenName
	tokenString
	tokenInteger
	tokenFloat
	// A tokenSymbol is an operator, or what opens or closes a tag.
	tokenSymbol
)

type token struct {
	kind tokenKind
	text string
	line int
}

// space is Python's \s.
const space = `[\t-\r\x1c-\x20\x85\pZ]`

var (
	tagStart = regexp.MustCompile(`\{[{%#][-+]?`)
	rawStart = regexp.MustCompile(`^` + space + `*raw` + space + `*(?:-%\}` + space + `*|%\})`)
	rawEnd   = regexp.MustCompile(`\{%([-+]?)` + space + `*endraw` + space + `*(?:\+%\}|-%\}` + space + `*|%\}\n?)`)

	commentEnd  = regexp.MustCompile(`\+#\}|-#\}` + space + `*|#\}\n?`)
	blockEnd    = regexp.MustCompile(`^(?:\+%\}|-%\}` + space + `*|%\}\n?)`)
	variableEnd = regexp.MustCompile(`^(?:-\}\}` + space + `*|\}\})`)

	floatStart   = regexp.MustCompile(`^(?i)(?:\d+_)*\d+(?:(?:\.(?:\d+_)*\d+)?e[-+]?(?:\d+_)*\d+|\.(?:\d+_)*\d+)`)
	integerStart = regexp.MustCompile(`^(?i)(?:0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*)`)
	symbolStart  = regexp.MustCompile(`^(?://|\*\*|[=!<>]=|[-+/*%~\[\](){}<>=.:|,;])`)
)

type lexer struct {
	source string
	offset int
	line   int
	tokens []token
}

func lex(source string) (_ []token, err error) {
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	l := &lexer{source: strings.TrimSuffix(source, "\n"), line: 1}
	defer catch(&err, &l.line)
	if !utf8.ValidString(source) {
		fail("the template is not UTF-8")
	}
	for {
		found := tagStart.FindStringIndex(l.rest())
		if found == nil {
			break
		}
		opening := l.rest()[found[0]:found[1]]
		l.data(found[0], opening[2:], opening[1] != '{')
		l.skip(len(opening))
		l.tag(opening[:2])
	}
	l.data(len(l.rest()), "", false)
	l.add(tokenEnd, "")
	return l.tokens, nil
}

func (l *lexer) rest() string { return l.source[l.offset:] }

func (l *lexer) skip(size int) {
	l.line += strings.Count(l.rest()[:size], "\n")
	l.offset += size
}

func (l *lexer) add(kind tokenKind, text string) {
	l.tokens = append(l.tokens, token{kind, text, l.line})
}

// data takes the text before a tag, without the white space that the tag's sign or its place on a line removes.
func (l *lexer) data(size int, sign string, stripsIndent bool) {
	text := l.rest()[:size]
	trimmed := strings.TrimRightFunc(text, IsSpace)
	lineStart := strings.LastIndexByte(text, '\n') + 1
	startsLine := lineStart > 0 || l.offset == 0 || l.source[l.offset-1] == '\n'
	switch {
	case sign == "-":
		text = trimmed
	case sign == "" && stripsIndent && startsLine && len(trimmed) <= lineStart:
		text = text[:lineStart]
	}
	if text != "" {
		l.add(tokenData, text)
	}
	l.skip(size)
}

func (l *lexer) tag(opening string) {
	switch {
	case opening == "{{":
		l.code(opening, "}}", variableEnd)
	case opening == "{#":
		end := commentEnd.FindStringIndex(l.rest())
		if end == nil {
			fail("a comment is not closed")
		}
		l.skip(end[1])
	case rawStart.MatchString(l.rest()):
		l.skip(len(rawStart.FindString(l.rest())))
		end := rawEnd.FindStringSubmatchIndex(l.rest())
		if end == nil {
			fail("a raw block is not closed")
		}
		l.data(end[0], l.rest()[end[2]:end[3]], true)
		l.skip(end[1] - end[0])
	default:
		l.code(opening, "%}", blockEnd)
	}
}

// code reads the inside of a tag. That cannot end within brackets, which the parser matches.
func (l *lexer) code(opening, closing string, end *regexp.Regexp) {
	l.add(tokenSymbol, opening)
	for brackets := 0; ; {
		l.skip(len(l.rest()) - len(strings.TrimLeftFunc(l.rest(), IsSpace)))
		if found := end.FindString(l.rest()); found != "" && brackets == 0 {
			l.add(tokenSymbol, closing)
			l.skip(len(found))
			return
		}
		kind, text := l.word()
		l.add(kind, text)
		l.skip(len(text))
		switch text {
		case "(", "[", "{":
			brackets++
		case ")", "]", "}":
			brackets--
		}
		if brackets < 0 {
			fail("unexpected %q", text)
		}
	}
}

func (l *lexer) word() (tokenKind, string) {
	rest := l.rest()
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		fail("a tag is not closed")
	case first == '"' || first == '\'':
		return tokenString, quoted(rest)
	case first >= '0' && first <= '9':
		if text := floatStart.FindString(rest); text != "" && l.source[l.offset-1] != '.' {
			return tokenFloat, text
		}
		return tokenInteger, integerStart.FindString(rest)
	case first == '_' || unicode.IsLetter(first):
		return tokenName, rest[:len(rest)-len(strings.TrimLeftFunc(rest, isWordCharacter))]
	}
	symbol := symbolStart.FindString(rest)
	if symbol == "" {
		fail("unexpected character %q", first)
	}
	return tokenSymbol, symbol
}

func isWordCharacter(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

// quoted returns the string that a text starts with, with its quotes.
func quoted(text string) string {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return text[:i+1]
		}
	}
	panic(failure("a string is not closed"))
}
