package oniguruma

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// wholeClass reads what follows an outermost [. Case is folded before the class is negated.
func (p *parser) wholeClass() (*node, error) {
	s, isNegated, err := p.class()
	if err == nil && p.ignoresCase {
		s, err = folded(s)
	}
	if isNegated {
		s = s.not()
	}
	return &node{set: s}, err
}

// class reads what follows a [: lists of members, with && between them.
func (p *parser) class() (s set, isNegated bool, err error) {
	defer func(depth int) { p.depth = depth }(p.depth)
	if err := p.enter(); err != nil {
		return nil, false, err
	}
	isNegated = p.take("^")
	s, err = p.members(true)
	for err == nil && p.take("&&") {
		var other set
		other, err = p.members(false)
		s = s.and(other)
	}
	p.take("]")
	return s, isNegated, err
}

// members reads up to && or ]. A ] at the very start is a member.
func (p *parser) members(isFirst bool) (set, error) {
	var ranges []characterRange
	for count := 0; ; count++ {
		isEnd := strings.HasPrefix(p.rest, "&&") || strings.HasPrefix(p.rest, "]") && (count > 0 || !isFirst)
		switch {
		case p.rest == "":
			return nil, errors.New("a class is not closed")
		case isEnd && count == 0:
			return nil, lacks("&& with nothing on one side")
		case isEnd:
			return tidy(ranges), nil
		}
		own, err := p.member()
		if err != nil {
			return nil, err
		}
		if ranges = append(ranges, own...); len(ranges) > mostPatternBytes {
			ranges = tidy(ranges)
		}
	}
}

func (p *parser) member() (set, error) {
	if s, isSet, err := p.innerSet(); isSet {
		if err == nil && p.isAtRange() {
			return nil, lacks("a range that starts with a class")
		}
		return s, err
	}
	first, err := p.character()
	if err != nil || !p.isAtRange() {
		return single(first), err
	}
	p.take("-")
	if _, isSet, _ := p.innerSet(); isSet {
		return nil, lacks("a range that ends with a class")
	}
	last, err := p.character()
	if err == nil && last < first {
		return nil, errors.New("a range ends before it starts")
	}
	return set{{first, last}}, err
}

func (p *parser) isAtRange() bool {
	after, isDash := strings.CutPrefix(p.rest, "-")
	return isDash && after != "" && after[0] != ']' && !strings.HasPrefix(after, "&&")
}

var posixClass = regexp.MustCompile(
	`^\[:(\^?)(alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit|word):\]`)

// innerSet reads a member of a class that is itself a set, if one is next.
func (p *parser) innerSet() (s set, isSet bool, err error) {
	if parts := posixClass.FindStringSubmatch(p.rest); parts != nil {
		p.take(parts[0])
		return negatedIf(parts[1] != "", builtIn(strings.Replace(parts[2], "punct", "posixpunct", 1))), true, nil
	}
	if strings.HasPrefix(p.rest, "[:") {
		return nil, true, lacks("the class %.10s", p.rest)
	}
	if p.take("[") {
		s, isNegated, err := p.class()
		return negatedIf(isNegated, s), true, err
	}
	return p.shorthand(true)
}

func negatedIf(isNegated bool, s set) set {
	if isNegated {
		return s.not()
	}
	return s
}

var (
	shorthands    = map[byte]string{'w': "word", 'd': "nd", 's': "space", 'h': "xdigit"}
	namedProperty = regexp.MustCompile(`^\\([pP])\{(\^?)([^}]*)\}`)
)

// shorthand reads an escape that stands for a set, if one is next.
func (p *parser) shorthand(isInClass bool) (s set, isShorthand bool, err error) {
	if len(p.rest) < 2 || p.rest[0] != '\\' {
		return nil, false, nil
	}
	name, isNegated := shorthands[p.rest[1]|0x20], p.rest[1] < 'a'
	if parts := namedProperty.FindStringSubmatch(p.rest); parts != nil {
		p.take(parts[0])
		name, isNegated = parts[3], isNegated != (parts[2] != "")
	} else if name == "" {
		return nil, false, nil
	} else {
		p.rest = p.rest[2:]
	}
	s, ok := property(name)
	if !ok {
		return nil, true, lacks("the property %q", name)
	}
	if plainName(name) == "word" && !isInClass {
		s = bareWord()
	}
	return negatedIf(isNegated, s), true, nil
}

var (
	controls  = map[rune]rune{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f', 'v': '\v', 'a': '\a', 'e': 0x1b}
	codePoint = regexp.MustCompile(`^(?:x\{([[:xdigit:]]{1,8})\}|x([0-7][[:xdigit:]])|u([[:xdigit:]]{4}))`)
)

// character reads one that is written as itself or as an escape.
func (p *parser) character() (rune, error) {
	if !p.take(`\`) {
		return p.next(), nil
	}
	if p.rest == "" {
		return 0, errors.New(`the pattern ends in \`)
	}
	if parts := codePoint.FindStringSubmatch(p.rest); parts != nil {
		p.take(parts[0])
		point, err := strconv.ParseInt(parts[1]+parts[2]+parts[3], 16, 32)
		if err != nil || !utf8.ValidRune(rune(point)) {
			return 0, lacks(`the code point \%s`, parts[0])
		}
		return rune(point), nil
	}
	r := p.next()
	if control, isControl := controls[r]; isControl {
		return control, nil
	}
	if r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z' {
		return 0, lacks(`the escape \%c`, r)
	}
	return r, nil
}

// folded adds the other cases of ASCII letters, among which are the long s and the Kelvin sign.
// Other letters may fold into several characters, as ß does.
func folded(s set) (set, error) {
	cased := builtIn("upper").or(builtIn("lower")).or(builtIn("lt"))
	if len(s.and(cased).and(builtIn("ascii").not())) > 0 {
		return nil, lacks("(?i) with a letter beyond ASCII")
	}
	wider := map[rune]rune{'s': 'ſ', 'k': '\u212a'}
	for lower := 'a'; lower <= 'z'; lower++ {
		if upper := lower - 'a' + 'A'; s.has(lower) || s.has(upper) {
			s = s.or(single(lower)).or(single(upper))
			if other, ok := wider[lower]; ok {
				s = s.or(single(other))
			}
		}
	}
	return s, nil
}
