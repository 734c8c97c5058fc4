package jinja

func (p *parser) statement() statement {
	switch name := p.name(); name {
	case "if":
		return p.ifStatement()
	case "for":
		return p.forStatement()
	case "set":
		return p.setStatement()
	case "with":
		return p.withBlock()
	case "macro":
		name := p.name()
		target := p.scope.store(name)
		return &setStatement{target, p.macro(name, p.macroHead(true), "endmacro")}
	case "call":
		return p.callBlock()
	case "filter":
		return &captureBlock{capture: p.capture(true, "endfilter")}
	case "print":
		return p.printTag()
	case "generation":
		p.template.HasGeneration = true
		g := &generationBlock{scope: p.openScope()}
		defer p.closeScope()
		g.scope.loops = false
		g.body, _ = p.body("endgeneration")
		return g
	case "break", "continue":
		if !p.scope.loops {
			fail("%s is outside of a loop", name)
		}
		if name == "break" {
			return breaking
		}
		return continuing
	case "include", "import", "from", "extends", "block", "autoescape":
		panic(lacking("the tag %q", name))
	default:
		panic(failure("unexpected tag %q", name))
	}
}

func (p *parser) ifStatement() statement {
	p.scope.branches++
	defer func() { p.scope.branches-- }()
	s := &ifStatement{}
	end := "elif"
	for end == "elif" {
		b := branch{line: p.line, test: p.tuple(p.unconditional)}
		b.body, end = p.body("elif", "else", "endif")
		s.branches = append(s.branches, b)
	}
	if end == "else" {
		s.otherwise, _ = p.body("endif")
	}
	return s
}

func (p *parser) forStatement() statement {
	pattern := p.pattern(false)
	p.expect("in")
	s := &forStatement{items: p.tuple(p.unconditional)}
	// The rest runs in a frame of its own if the loop turns out to be recursive.
	s.outer = p.openScope()
	defer p.closeScope()
	if p.accept("if") {
		p.openScope()
		s.testTarget = pattern.target(p, p.scope.parameter)
		cost := p.meter()
		s.test = p.expression()
		s.testCost = cost()
		p.closeScope()
	}
	if s.isRecursive = p.accept("recursive"); s.isRecursive {
		s.outer.function, s.outer.loops = s.outer, false
		for _, test := range s.outer.children {
			test.function = s.outer
		}
	}
	s.scope = p.openScope()
	s.scope.loops = true
	s.target = pattern.target(p, p.scope.parameter)
	isLoopTaken := s.scope.symbols["loop"] != nil
	s.loop = p.scope.parameter("loop")
	var end string
	s.body, end = p.body("endfor", "else")
	if isLoopTaken || s.loop.isSet {
		fail("the variable loop cannot be set in a loop")
	}
	p.closeScope()
	if end == "else" {
		s.otherwiseScope = p.openScope()
		s.otherwise, _ = p.body("endfor")
		p.closeScope()
	}
	return s
}

func (p *parser) setStatement() statement {
	pattern := p.pattern(true)
	if p.accept("=") {
		value := p.tuple(p.expression)
		return &setStatement{pattern.target(p, p.scope.store), value}
	}
	return &captureBlock{target: pattern.target(p, p.scope.store), capture: p.capture(false, "endset")}
}

func (p *parser) capture(startsWithFilter bool, end string) capture {
	c := capture{scope: p.openScope()}
	defer p.closeScope()
	c.text = p.scope.parameter("the text of the block")
	c.filtered = c.text
	for ; startsWithFilter || p.accept("|"); startsWithFilter = false {
		c.filtered = p.filter(c.filtered)
	}
	c.body, _ = p.body(end)
	return c
}

func (p *parser) withBlock() statement {
	w := &withBlock{}
	var patterns []pattern
	for !p.at("%}") {
		if len(patterns) > 0 {
			p.expect(",")
		}
		patterns = append(patterns, p.pattern(false))
		p.expect("=")
		w.values = append(w.values, p.expression())
	}
	w.scope = p.openScope()
	defer p.closeScope()
	for _, pattern := range patterns {
		w.targets = append(w.targets, pattern.target(p, p.scope.parameter))
	}
	w.body, _ = p.body("endwith")
	return w
}

func (p *parser) printTag() statement {
	all := &concatenation{operands: []expression{constant{emptyText}}}
	for !p.at("%}") {
		if len(all.operands) > 1 {
			p.expect(",")
		}
		all.operands = append(all.operands, p.expression())
	}
	return &printStatement{all}
}

// macroHead reads the parameters into a new scope, which it leaves again.
func (p *parser) macroHead(hasParameters bool) *macroDefinition {
	d := &macroDefinition{scope: p.openFunction()}
	defer p.closeScope()
	if !hasParameters {
		return d
	}
	p.expect("(")
	cost := p.meter()
	for !p.accept(")") {
		if len(d.parameters) > 0 {
			p.expect(",")
		}
		name := p.variableName()
		if known := d.scope.symbols[name]; known != nil && known.isParameter {
			fail("the parameter %s is there twice", name)
		}
		next := parameter{symbol: d.scope.parameter(name)}
		if p.accept("=") {
			next.otherwise = p.expression()
		} else if n := len(d.parameters); n > 0 && d.parameters[n-1].otherwise != nil {
			fail("the parameter %s needs a default, as the one before it has", name)
		}
		d.parameters = append(d.parameters, next)
	}
	d.cost = cost()
	return d
}

func (p *parser) macro(name string, d *macroDefinition, end string) *macroDefinition {
	p.scope = d.scope
	defer p.closeScope()
	callers, varargs, kwargs := p.loaded["caller"], p.loaded["varargs"], p.loaded["kwargs"]
	d.name = name
	d.body, _ = p.body(end)
	// A macro has these parameters only if it reads them.
	implied := func(name string, readBefore int) *symbol {
		if known := d.scope.symbols[name]; p.loaded[name] == readBefore || known != nil && (known.isParameter || known.isSetFirst) {
			return nil
		}
		return d.scope.parameter(name)
	}
	d.caller = implied("caller", callers)
	d.varargs = implied("varargs", varargs)
	d.kwargs = implied("kwargs", kwargs)
	return d
}

func (p *parser) callBlock() statement {
	head := p.macroHead(p.at("("))
	e := p.expression()
	if method, ok := e.(*methodCall); ok {
		e = &method.call
	}
	c, ok := e.(*call)
	if !ok {
		fail("a call block needs a call")
	}
	c.arguments.names = append(c.arguments.names, "caller")
	c.arguments.values = append(c.arguments.values, p.macro("caller", head, "endcall"))
	return &printStatement{c}
}
