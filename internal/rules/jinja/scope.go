package jinja

// A scope is the body of a template, a macro, a loop or the like; that of an if is none. What is set in a scope
// is not seen outside of it, nor in a loop's next pass.
type scope struct {
	parent   *scope
	children []*scope
	// function is the scope whose frame holds this one's variables: the template, a macro or a recursive loop.
	function *scope
	// size counts the slots of a function's frame.
	size int

	symbols map[string]*symbol
	// order has the symbols by their first mention.
	order []*symbol
	// entry says how the variables that are set in the scope start.
	entry []initial

	// branches counts the ifs that the parser is in, and loops says whether a break would have a loop to leave.
	branches int
	loops    bool
}

// A symbol is a name within one scope.
type symbol struct {
	place
	undefined
	isParameter, isSet bool
	// isSetFirst says that its first mention sets it, and is not under an if.
	isSetFirst bool
}

// A place is a slot in the frame that lies so many functions up, or among the globals.
type place struct{ up, slot int }

const global = -1

type initial struct {
	slot int
	// from is nil if the variable starts undefined.
	from *place
}

// A frame has the variables of one call. A slot that is nil is undefined.
type frame struct {
	slots  []Value
	parent *frame
}

func (s *scope) mention(name string) (_ *symbol, isFirst bool) {
	if known := s.symbols[name]; known != nil {
		return known, false
	}
	fresh := &symbol{undefined: undefined{name: name}}
	s.symbols[name] = fresh
	s.order = append(s.order, fresh)
	return fresh, true
}

func (s *scope) load(name string) *symbol {
	loaded, _ := s.mention(name)
	return loaded
}

func (s *scope) store(name string) *symbol {
	stored, isFirst := s.mention(name)
	stored.isSet = true
	if isFirst && s.branches == 0 {
		stored.isSetFirst = true
	}
	return stored
}

func (s *scope) parameter(name string) *symbol {
	parameter, _ := s.mention(name)
	parameter.isParameter = true
	return parameter
}

// outer finds a name in the scopes around this one, which are resolved.
func (s *scope) outer(name string) (_ place, found bool) {
	up := 0
	for ; s.parent != nil; s = s.parent {
		if s.function == s {
			up++
		}
		if known := s.parent.symbols[name]; known != nil {
			if known.up == global {
				return known.place, true
			}
			return place{known.up + up, known.slot}, true
		}
	}
	return place{}, false
}

// resolve gives every symbol its place, and returns the names of the globals.
func resolve(root *scope) (globals []string) {
	slots := map[string]int{}
	globalPlace := func(name string) place {
		if _, ok := slots[name]; !ok {
			slots[name] = len(globals)
			globals = append(globals, name)
		}
		return place{global, slots[name]}
	}
	for waiting := []*scope{root}; len(waiting) > 0; waiting = waiting[1:] {
		s := waiting[0]
		for _, symbol := range s.order {
			s.resolveSymbol(symbol, globalPlace)
		}
		waiting = append(waiting, s.children...)
	}
	return globals
}

func (s *scope) resolveSymbol(symbol *symbol, globalPlace func(string) place) {
	if symbol.isParameter {
		symbol.place = s.newSlot()
		return
	}
	from, isOuter := s.outer(symbol.name)
	if symbol.isSetFirst && !isOuter {
		symbol.place = s.newSlot()
		s.entry = append(s.entry, initial{slot: symbol.slot})
		return
	}
	if !isOuter {
		from = globalPlace(symbol.name)
	}
	if !symbol.isSet {
		symbol.place = from
		return
	}
	symbol.place = s.newSlot()
	s.entry = append(s.entry, initial{symbol.slot, &from})
}

func (s *scope) newSlot() place {
	s.function.size++
	return place{slot: s.function.size - 1}
}

func (m *Machine) newFrame(function *scope, parent *frame) *frame {
	m.reserve(valueBytes + function.size*itemBytes)
	slots := m.items.take(function.size)
	clear(slots)
	return m.frames.put(frame{slots, parent})
}

func (m *Machine) enterScope(s *scope) {
	for _, variable := range s.entry {
		var value Value
		if variable.from != nil {
			value = m.at(*variable.from)
		}
		m.frame.slots[variable.slot] = value
	}
}

func (m *Machine) at(p place) Value {
	if p.up == global {
		return m.globals[p.slot]
	}
	frame := m.frame
	for range p.up {
		frame = frame.parent
	}
	return frame.slots[p.slot]
}

func (s *symbol) eval(m *Machine) Value {
	if value := m.at(s.place); value != nil {
		return value
	}
	return &s.undefined
}

func (s *symbol) assign(m *Machine, value Value) { m.frame.slots[s.slot] = value }
