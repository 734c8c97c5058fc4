package jinja

import "slices"

func (p *parser) arguments() (list argumentList) {
	p.expect("(")
	p.commas(")", func() {
		switch {
		case list.spreadNamed != nil:
			fail("no argument can follow one with **")
		case p.accept("**"):
			list.spreadNamed = p.expression()
		case list.spread == nil && p.accept("*"):
			list.spread = p.expression()
		case p.peek().kind == tokenName && p.secondIs("="):
			name := p.name()
			if slices.Contains(list.names, name) {
				fail("the argument %s is there twice", name)
			}
			p.next()
			list.names = append(list.names, name)
			list.values = append(list.values, p.expression())
		case list.spread != nil || len(list.names) > 0:
			fail("an argument without a name follows one with a name or with *")
		default:
			list.values = append(list.values, p.expression())
		}
	})
	return list
}

func (p *parser) call(callee expression) expression {
	c := call{callee, p.arguments()}
	if a, ok := callee.(*attribute); ok && !a.isItemFirst {
		return &methodCall{call: c, attribute: a, ofText: textMethods[a.name], ofDict: dictMethods[a.name]}
	}
	return &c
}

// builtinCall reads the name of a filter or a test.
func (p *parser) builtinCall(operand expression, all *builtins) *builtinCall {
	name := p.name()
	for p.accept(".") {
		name += "." + p.name()
	}
	if !all.has(name) && p.scope.branches == 0 {
		err := all.missing(name)
		err.Line = p.line
		p.unknown = append(p.unknown, err)
	}
	return &builtinCall{name: name, run: all.find(name), operand: operand}
}

func (p *parser) filter(operand expression) expression {
	c := p.builtinCall(operand, &filters)
	if p.at("(") {
		c.arguments = p.arguments()
	}
	return c
}

func (p *parser) test(operand expression) expression {
	isNegated := p.accept("not")
	c := p.builtinCall(operand, &tests)
	switch next := p.peek(); {
	case next.is("("):
		c.arguments = p.arguments()
	case next.is("is"):
		fail("one test cannot follow another")
	case next.is("[", "{") || next.kind != tokenSymbol && !next.is("else", "or", "and"):
		c.arguments.values = []expression{p.postfix(p.primary())}
	}
	if isNegated {
		return &not{c}
	}
	return c
}
