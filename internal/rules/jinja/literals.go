package jinja

import (
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	simpleEscapes = map[byte]string{
		'\n': "", '\\': `\`, '\'': "'", '"': `"`, 'a': "\a", 'b': "\b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t", 'v': "\v",
	}
	hexDigitsAfter = map[byte]int{'x': 2, 'u': 4, 'U': 8}
)

// unquote reads a string token, whose escapes are Python's.
func unquote(token string) string {
	var text strings.Builder
	rest := token[1 : len(token)-1]
	for {
		before, after, found := strings.Cut(rest, `\`)
		text.WriteString(before)
		if !found {
			return text.String()
		}
		meaning, size := unescape(after)
		text.WriteString(meaning)
		rest = after[size:]
	}
}

// unescape takes what follows a backslash, and returns how much of it belongs to the escape.
func unescape(text string) (meaning string, size int) {
	if meaning, ok := simpleEscapes[text[0]]; ok {
		return meaning, 1
	}
	if digits, ok := hexDigitsAfter[text[0]]; ok {
		size = min(1+digits, len(text))
		code, err := strconv.ParseUint(text[1:size], 16, 31)
		if err != nil || size <= digits || !utf8.ValidRune(rune(code)) {
			fail(`the escape \%s is no character`, strings.ToValidUTF8(text[:size], ""))
		}
		return string(rune(code)), size
	}
	if size = min(3, len(text)-len(strings.TrimLeft(text, "01234567"))); size > 0 {
		code, _ := strconv.ParseUint(text[:size], 8, 31) // these are octal digits
		return string(rune(code)), size
	}
	if text[0] == 'N' {
		panic(lacking(`the escape \N`))
	}
	if r, size := utf8.DecodeRuneInString(text); r >= utf8.RuneSelf {
		// Jinja2 escapes such a character first, so that its backslash pairs up with this one.
		return escapeCode(r), size
	}
	return `\`, 0
}

// mostDigits is as many as Python converts.
const mostDigits = 4300

// ParseInt takes decimal digits with or without a minus, and returns an int or a [BigInt].
func ParseInt(digits []byte) Value {
	if n, err := strconv.Atoi(view(digits)); err == nil {
		return n
	}
	return BigInt(digits)
}

func integerOf(n *big.Int) Value { return ParseInt(n.Append(nil, 10)) }

func integerLiteral(token string) Value {
	if len(token) > mostDigits {
		fail("a number has more than %d digits", mostDigits)
	}
	n, _ := new(big.Int).SetString(strings.ReplaceAll(token, "_", ""), 0) // the lexer has checked it
	return integerOf(n)
}

func floatLiteral(token string) float64 {
	f, _ := strconv.ParseFloat(strings.ReplaceAll(token, "_", ""), 64) // one too large is infinite, as in Python
	return f
}
