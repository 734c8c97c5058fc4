package oniguruma

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

type parser struct {
	rest  string
	depth int
	options
}

type options struct{ ignoresCase, dotTakesLineEnd bool }

func parse(expression string) (*node, error) {
	p := &parser{rest: expression}
	tree, err := p.alternatives()
	switch {
	case err != nil:
		return nil, err
	case p.rest != "":
		return nil, errors.New("a ) closes no group")
	}
	return tree, tree.checkFolding()
}

// take passes over a prefix if it is there.
func (p *parser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

// enter notes one more level of groups, classes or repeats. The caller lowers the depth again.
func (p *parser) enter() error {
	if p.depth++; p.depth > mostDepth {
		return lacks("nesting more than %d deep", mostDepth)
	}
	return nil
}

func (p *parser) alternatives() (*node, error) {
	all := &node{kind: alternation}
	for len(all.children) == 0 || p.take("|") {
		one := &node{kind: sequence}
		for p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' {
			item, err := p.repeated()
			if err != nil {
				return nil, err
			}
			one.children = append(one.children, item)
		}
		all.children = append(all.children, one.orOnlyChild())
	}
	return all.orOnlyChild(), nil
}

var interval = regexp.MustCompile(`^\{(?:(\d+)|(\d+),(\d*)|,(\d+))\}`)

const unbounded = math.MaxInt32

// repeated reads an atom and all the quantifiers after it. Each repeats what is before it, as the + in a{1,3}+ does.
func (p *parser) repeated() (*node, error) {
	defer func(depth int) { p.depth = depth }(p.depth)
	item, err := p.atom()
	for err == nil {
		repeating := p.quantifier()
		if repeating == nil {
			return item, nil
		}
		item, err = repeating.around(item)
		err = cmp.Or(err, p.enter())
	}
	return nil, err
}

// quantifier returns a repeat without its child, or nil.
func (p *parser) quantifier() *node {
	n := &node{kind: repeat, most: unbounded}
	switch {
	case p.take("?"):
		n.most = 1
	case p.take("+"):
		n.least = 1
	case !p.take("*"):
		return p.interval()
	}
	n.isLazy = p.take("?")
	n.isPossessive = !n.isLazy && p.take("+")
	return n
}

func (p *parser) interval() *node {
	parts := interval.FindStringSubmatch(p.rest)
	if parts == nil {
		return nil
	}
	p.take(parts[0])
	number := func(digits string, otherwise int) int {
		if digits == "" {
			return otherwise
		}
		value, _ := strconv.Atoi(digits) // too great a one gives the greatest
		return min(value, mostRepeats+1)
	}
	n := &node{kind: repeat, least: number(parts[1]+parts[2], 0), most: number(parts[1]+parts[3]+parts[4], unbounded)}
	// After {n}, a ? is a quantifier of its own.
	n.isLazy = parts[1] == "" && p.take("?")
	return n
}

var anchors = map[string]anchor{
	"^": lineStart, "$": lineEnd, `\A`: textStart, `\z`: textEnd, `\Z`: lastLineEnd, `\b`: wordEdge, `\B`: noWordEdge,
}

func (p *parser) atom() (*node, error) {
	for size := 1; size <= min(len(p.rest), 2); size++ {
		if own, isAnchor := anchors[p.rest[:size]]; isAnchor {
			p.rest = p.rest[size:]
			return &node{kind: assertion, anchor: own}, nil
		}
	}
	switch {
	case p.quantifier() != nil:
		return nil, errors.New("a quantifier has nothing to repeat")
	case p.take("("):
		return p.group()
	case p.take("["):
		return p.wholeClass()
	case p.take("."):
		if p.dotTakesLineEnd {
			return &node{set: set{}.not()}, nil
		}
		return &node{set: single('\n').not()}, nil
	}
	if s, isShorthand, err := p.shorthand(false); isShorthand {
		return &node{set: s}, err
	}
	r, err := p.character()
	if err != nil || !p.ignoresCase {
		return &node{set: single(r)}, err
	}
	s, err := folded(single(r))
	return &node{set: s, folded: r | 0x20}, err
}

var groups = map[string]node{
	"?>": {kind: atomic}, "?=": {kind: lookAhead}, "?!": {kind: lookAhead, isNegated: true},
	"?<=": {kind: lookBehind}, "?<!": {kind: lookBehind, isNegated: true},
}

var (
	groupName    = regexp.MustCompile(`^\?(?::|<[A-Za-z_]\w*>)`)
	groupOptions = regexp.MustCompile(`^\?([im]+|[im]*-[im]+)([:)])`)
)

// group reads what follows a (.
func (p *parser) group() (*node, error) {
	defer func(outer options) { p.options = outer }(p.options)
	if err := p.enter(); err != nil {
		return nil, err
	}
	for opening, own := range groups {
		if p.take(opening) {
			return p.around(&own)
		}
	}
	if parts := groupOptions.FindStringSubmatch(p.rest); parts != nil {
		p.take(parts[0])
		p.setOptions(parts[1])
		if parts[2] == ")" {
			return p.alternatives() // all the rest of the group around it
		}
	} else if name := groupName.FindString(p.rest); name != "" {
		p.take(name)
	} else if strings.HasPrefix(p.rest, "?") || strings.HasPrefix(p.rest, "*") {
		return nil, lacks("the group (%.3s", p.rest)
	}
	return p.inside()
}

func (p *parser) setOptions(letters string) {
	on, off, _ := strings.Cut(letters, "-")
	p.ignoresCase = (p.ignoresCase || strings.Contains(on, "i")) && !strings.Contains(off, "i")
	p.dotTakesLineEnd = (p.dotTakesLineEnd || strings.Contains(on, "m")) && !strings.Contains(off, "m")
}

func (p *parser) inside() (*node, error) {
	n, err := p.alternatives()
	if err == nil && !p.take(")") {
		return nil, errors.New("a group is not closed")
	}
	return n, err
}

func (p *parser) around(group *node) (*node, error) {
	n, err := p.inside()
	if err != nil {
		return nil, err
	}
	return group.around(n)
}
