package jinja

import "strings"

// The functions of this file go from the loosest binding to the tightest.

// tuple reads one expression, or several with commas and no parentheses.
func (p *parser) tuple(item func() expression) expression {
	first := item()
	if !p.at(",") {
		return first
	}
	items := []expression{first}
	for p.accept(",") && !p.at("}}", "%}", ")") {
		items = append(items, item())
	}
	return sequenceOf(kindTuple, items)
}

func (p *parser) expression() expression {
	depth, unknown := p.depth, len(p.unknown)
	e := p.unconditional()
	for p.accept("if") {
		p.deeper()
		c := &conditional{then: e, test: p.unconditional()}
		c.otherwise = constant{&undefined{cause: "an if without an else has given no value"}}
		if p.accept("else") {
			c.otherwise = p.expression()
		}
		p.unknown = p.unknown[:unknown]
		e = c
	}
	p.depth = depth
	return e
}

func (p *parser) unconditional() expression {
	depth := p.depth
	p.deeper()
	e := p.conjunction()
	for p.accept("or") {
		p.deeper()
		e = &or{e, p.conjunction()}
	}
	p.depth = depth
	return e
}

func (p *parser) conjunction() expression {
	e := p.negation()
	for p.accept("and") {
		p.deeper()
		e = &and{e, p.negation()}
	}
	return e
}

func (p *parser) negation() expression {
	if p.accept("not") {
		p.deeper()
		return &not{p.negation()}
	}
	return p.comparison()
}

func (p *parser) comparison() expression {
	c := &comparison{first: p.sum()}
	for p.at("==", "!=", "<", "<=", ">", ">=", "in") || p.at("not") && p.secondIs("in") {
		operator := p.next().text
		if operator == "not" {
			operator += " " + p.next().text
		}
		c.rest = append(c.rest, comparand{relations[operator], p.sum()})
	}
	if c.rest == nil {
		return c.first
	}
	return c
}

func (p *parser) sum() expression {
	e := p.concatenation()
	for p.at("+", "-") {
		if p.accept("-") {
			p.deeper()
			e = &arithmetic{"-", e, p.concatenation()}
			continue
		}
		s, ok := e.(*sum)
		if !ok {
			s = &sum{operands: []expression{e}}
		}
		p.next()
		s.operands = append(s.operands, p.concatenation())
		e = s
	}
	return e
}

func (p *parser) concatenation() expression {
	operands := []expression{p.product()}
	for p.accept("~") {
		operands = append(operands, p.product())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return &concatenation{operands}
}

func (p *parser) product() expression { return p.chain(p.power, "*", "/", "//", "%") }

func (p *parser) power() expression { return p.chain(p.filtered, "**") }

func (p *parser) chain(operand func() expression, operators ...string) expression {
	e := operand()
	for p.at(operators...) {
		p.deeper()
		e = &arithmetic{p.next().text, e, operand()}
	}
	return e
}

func (p *parser) filtered() expression {
	depth := p.depth
	for e := p.signed(); ; p.deeper() {
		switch {
		case p.accept("|"):
			e = p.filter(e)
		case p.accept("is"):
			e = p.test(e)
		case p.at("("):
			e = p.call(e)
		default:
			p.depth = depth
			return e
		}
	}
}

func (p *parser) signed() expression {
	if !p.at("-", "+") {
		return p.postfix(p.primary())
	}
	p.deeper()
	return &sign{isMinus: p.next().text == "-", operand: p.signed()}
}

func (p *parser) postfix(e expression) expression {
	for ; ; p.deeper() {
		switch {
		case p.at("("):
			e = p.call(e)
		case p.accept("["):
			e = p.subscript(e)
		case !p.accept("."):
			return e
		case p.peek().kind == tokenInteger:
			e = &item{e, constant{integerLiteral(p.next().text)}}
		default:
			e = newAttribute(e, p.name(), false)
		}
	}
}

func (p *parser) subscript(object expression) expression {
	bound := func() expression {
		if p.at(":", "]") {
			return constant{none}
		}
		return p.expression()
	}
	if p.at("]") {
		panic(lacking("an empty subscript"))
	}
	first := bound()
	if p.at(",") {
		panic(lacking("a subscript with commas"))
	}
	if p.accept("]") {
		if key, ok := first.(constant); ok {
			if name, ok := key.value.(*Text); ok {
				return newAttribute(object, name.s, true)
			}
		}
		return &item{object, first}
	}
	p.expect(":")
	s := &slice{object: object, start: first, stop: bound(), step: constant{none}}
	if p.accept(":") {
		s.step = bound()
	}
	p.expect("]")
	return s
}

var namedConstants = map[string]Value{"true": true, "True": true, "false": false, "False": false, "none": none, "None": none}

func (p *parser) primary() expression {
	switch p.peek().kind {
	case tokenName:
		name := p.name()
		if value, ok := namedConstants[name]; ok {
			return constant{value}
		}
		return p.load(name)
	case tokenString:
		var text strings.Builder
		for p.peek().kind == tokenString {
			text.WriteString(unquote(p.next().text))
		}
		return constant{Literal(text.String())}
	case tokenInteger:
		return constant{integerLiteral(p.next().text)}
	case tokenFloat:
		return constant{floatLiteral(p.next().text)}
	}
	return p.bracketed()
}

func (p *parser) bracketed() expression {
	var items []expression
	switch {
	case p.accept("("):
		if p.accept(")") {
			return sequenceOf(kindTuple, nil)
		}
		e := p.tuple(p.expression)
		p.expect(")")
		return e
	case p.accept("["):
		p.commas("]", func() { items = append(items, p.expression()) })
		return sequenceOf(kindList, items)
	case p.accept("{"):
		p.commas("}", func() {
			items = append(items, p.expression())
			p.expect(":")
			items = append(items, p.expression())
		})
		return dictDisplay(items)
	}
	panic(p.unexpected("an expression"))
}
