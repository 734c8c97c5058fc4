package jinja

import "strings"

// A target is what a value is assigned to.
type target interface {
	assign(m *Machine, value Value)
}

// A pattern is a target whose names belong to no scope yet: a name, its attribute, or else a tuple.
type pattern struct {
	name, attribute string
	items           []pattern
}

func (p *parser) variableName() string {
	name := p.name()
	if _, isConstant := namedConstants[name]; isConstant {
		fail("%s cannot be set", name)
	}
	return name
}

func (p *parser) pattern(takesAttributes bool) pattern {
	first := p.patternItem(takesAttributes)
	if !p.at(",") {
		return first
	}
	tuple := pattern{items: []pattern{first}}
	for p.accept(",") && !p.at(")", "%}") {
		tuple.items = append(tuple.items, p.patternItem(takesAttributes))
	}
	return tuple
}

func (p *parser) patternItem(takesAttributes bool) pattern {
	if p.accept("(") {
		p.deeper()
		inner := p.pattern(false)
		p.depth--
		p.expect(")")
		return inner
	}
	item := pattern{name: p.variableName()}
	if takesAttributes && p.accept(".") {
		item.attribute = p.name()
	}
	return item
}

func (pattern pattern) target(p *parser, declare func(name string) *symbol) target {
	if pattern.attribute != "" {
		return &attributeTarget{p.load(pattern.name), Literal(pattern.attribute)}
	}
	if pattern.name != "" {
		return declare(pattern.name)
	}
	var tuple tupleTarget
	for _, item := range pattern.items {
		tuple = append(tuple, item.target(p, declare))
	}
	return tuple
}

type attributeTarget struct {
	object *symbol
	name   *Text
}

func (t *attributeTarget) assign(m *Machine, value Value) {
	object := t.object.eval(m)
	ns, ok := object.(*namespace)
	if !ok {
		panic(misuse("only a namespace's attributes can be set, not those of %s", object))
	}
	checkAttribute(t.name.s)
	ns.attributes.Set(t.name, value)
}

func checkAttribute(name string) {
	if strings.HasPrefix(name, "_") {
		fail("a namespace cannot have the attribute %q, which starts with an underscore", name)
	}
}

type tupleTarget []target

func (t tupleTarget) assign(m *Machine, value Value) {
	items := m.itemsOf(value)
	if len(items) != len(t) {
		fail("want %d values to unpack, got %d", len(t), len(items))
	}
	for i, item := range t {
		item.assign(m, items[i])
	}
}
