package jinja

import (
	"fmt"
	"slices"
	"strings"
)

// A parser builds the tree, and notes every name in the scope that it is in.
type parser struct {
	tokens   []token
	line     int
	template *Template
	scope    *scope
	depth    int
	// paid counts the tokens whose cost is known.
	paid int
	// unknown has the filters and tests that do not exist. Under an if they fail only when they are reached.
	unknown []*Error
	// loaded counts how often each name has been read.
	loaded map[string]int
}

// mostNesting bounds the height of the tree.
const mostNesting = 1000

func (p *parser) deeper() {
	p.depth++
	if p.depth > mostNesting {
		fail("the template nests more than %d deep", mostNesting)
	}
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	first := p.tokens[0]
	p.line = first.line
	if first.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}
	return first
}

// is tells a name or a symbol.
func (t token) is(texts ...string) bool {
	return (t.kind == tokenName || t.kind == tokenSymbol) && slices.Contains(texts, t.text)
}

func (p *parser) at(texts ...string) bool { return p.peek().is(texts...) }

func (p *parser) secondIs(text string) bool { return len(p.tokens) > 1 && p.tokens[1].is(text) }

func (p *parser) accept(text string) bool {
	if !p.at(text) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		panic(p.unexpected(fmt.Sprintf("%q", text)))
	}
}

func (p *parser) unexpected(want string) *Error {
	got := p.next()
	if got.kind == tokenEnd {
		return failure("want %s, but the template ends", want)
	}
	return failure("want %s, got %q", want, got.text)
}

func (p *parser) name() string {
	if p.peek().kind != tokenName {
		panic(p.unexpected("a name"))
	}
	return p.next().text
}

func (p *parser) openScope() *scope {
	inner := &scope{parent: p.scope, symbols: map[string]*symbol{}}
	if outer := p.scope; outer != nil {
		inner.function, inner.loops = outer.function, outer.loops
		outer.children = append(outer.children, inner)
	}
	p.scope = inner
	return inner
}

func (p *parser) openFunction() *scope {
	inner := p.openScope()
	inner.function, inner.loops = inner, false
	return inner
}

func (p *parser) closeScope() { p.scope = p.scope.parent }

func (p *parser) load(name string) *symbol {
	if p.loaded == nil {
		p.loaded = map[string]int{}
	}
	p.loaded[name]++
	return p.scope.load(name)
}

// blockUntil reads statements up to a tag with one of the names, and that name too. With no names it reads all.
func (p *parser) blockUntil(ends ...string) (body block, end string) {
	p.deeper()
	defer func() { p.depth-- }()
	for {
		first, cost := p.next(), p.meter()
		var s statement
		switch {
		case first.kind == tokenEnd && len(ends) == 0:
			return body, ""
		case first.kind == tokenEnd:
			fail("the template ends before %s", strings.Join(ends, " or "))
		case first.kind == tokenData:
			s = data(first.text)
		case first.is("{{"):
			s = &printStatement{p.tuple(p.expression)}
			p.expect("}}")
		case p.at(ends...):
			return body, p.next().text
		default:
			s = p.statement()
			p.expect("%}")
		}
		body = append(body, step{s, first.line, cost()})
	}
}

// meter returns what tells the cost in steps of the tokens that are read from now on. Statements within count for themselves.
func (p *parser) meter() (cost func() int) {
	tokens, paid := len(p.tokens), p.paid
	return func() int {
		own := tokens - len(p.tokens) - (p.paid - paid)
		p.paid += own
		return 1 + own/tokensPerStep
	}
}

const tokensPerStep = 16

// body reads from the end of an opening tag.
func (p *parser) body(ends ...string) (block, string) {
	p.accept(":")
	p.expect("%}")
	return p.blockUntil(ends...)
}

// commas reads items up to a closing symbol.
func (p *parser) commas(closing string, item func()) {
	for !p.accept(closing) {
		item()
		if !p.at(closing) {
			p.expect(",")
		}
	}
}
