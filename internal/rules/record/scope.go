package record

import (
	"maps"
	"slices"
	"strings"
)

// A scope maps the keys of one kind of input object to what reads them.
type scope struct {
	bindings map[string]*binding
	// number is the scope's place in a walk's list of fields, and count is that list's length.
	number int
	count  *int
}

// A binding is all that reads one input field.
type binding struct {
	key   string
	nodes []*node
	// inner holds scopes for features that reach into the field with a path.
	inner  []*scope
	number int
}

func newScope(count *int) *scope {
	*count++
	return &scope{bindings: map[string]*binding{}, number: *count - 1, count: count}
}

func (sc *scope) at(key string) *binding {
	if sc.bindings[key] == nil {
		sc.bindings[key] = &binding{key: key, number: *sc.count}
		*sc.count++
	}
	return sc.bindings[key]
}

// add binds a node to an input path, both nested and with "/" between its keys.
func (sc *scope) add(path []string, n *node) {
	flat := strings.Join(path, "/")
	sc.at(flat).nodes = append(sc.at(flat).nodes, n)
	if n.fields != nil {
		for key, b := range n.fields.bindings {
			alias := sc.at(flat + "/" + key)
			alias.nodes, alias.inner = append(alias.nodes, b.nodes...), append(alias.inner, b.inner...)
		}
	}
	if len(path) > 1 {
		b := sc.at(path[0])
		if len(b.inner) == 0 {
			b.inner = []*scope{newScope(sc.count)}
		}
		b.inner[0].add(path[1:], n)
	}
}

// addDottedNames lets the key "a.b" stand for "a/b", unless something reads "a.b" itself.
func (sc *scope) addDottedNames() {
	for _, key := range slices.Sorted(maps.Keys(sc.bindings)) {
		b := sc.bindings[key]
		if dotted := strings.ReplaceAll(key, "/", "."); sc.bindings[dotted] == nil {
			alias := sc.at(dotted)
			alias.nodes, alias.inner = b.nodes, b.inner
		}
		for _, inner := range b.inner {
			inner.addDottedNames()
		}
	}
}

func (sc *scope) wants(path []string) bool {
	if len(path) == 0 {
		return true
	}
	b := sc.bindings[path[0]]
	if b == nil {
		return false
	}
	for _, n := range b.nodes {
		if n.leaf != nil || n.fields.wants(path[1:]) {
			return true
		}
	}
	for _, inner := range b.inner {
		if inner.wants(path[1:]) {
			return true
		}
	}
	return false
}
