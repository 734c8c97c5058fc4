package oniguruma

import (
	"errors"
	"slices"
)

type kind uint8

const (
	character kind = iota
	assertion
	sequence
	alternation
	repeat
	atomic
	lookAhead
	lookBehind
)

type anchor uint8

const (
	lineStart anchor = iota
	lineEnd
	textStart
	textEnd
	lastLineEnd
	wordEdge
	noWordEdge
)

// A node is a part of a pattern. Its kind says which of the fields count.
type node struct {
	kind     kind
	children []*node
	set      set
	// folded is the lower case of a letter that is matched in either.
	folded rune
	// table is made of the set once, however often a repeat copies the node.
	table                           *table
	anchor                          anchor
	least, most                     int
	isLazy, isPossessive, isNegated bool
}

const mostRepeats = 100_000

func (n *node) orOnlyChild() *node {
	if len(n.children) == 1 {
		return n.children[0]
	}
	return n
}

// around gives a repeat or a group its child. It refuses the cases in which Oniguruma has rules of its own.
func (n *node) around(child *node) (*node, error) {
	n.children = []*node{child}
	switch {
	case n.kind == lookBehind && slices.ContainsFunc(child.options(), func(option *node) bool { return option.length() < 0 }):
		return nil, lacks("a look-behind with a varying length or an assertion")
	case n.kind != repeat:
		return n, nil
	case n.least > mostRepeats || n.most > mostRepeats && n.most != unbounded:
		return nil, errors.New("a quantifier's number is too great")
	case n.least > n.most:
		return nil, lacks("a quantifier whose first number is the greater")
	case slices.ContainsFunc(child.options(), (*node).isAssertion):
		return nil, lacks("a quantifier on an assertion")
	case n.most > 1 && child.mayBeEmpty():
		return nil, lacks("a repeat of what may be empty")
	case child.kind == repeat && (n.isLazy || child.isLazy):
		return nil, lacks("a lazy quantifier next to another")
	}
	return n, nil
}

// options returns the alternatives of a node, which may be itself alone.
func (n *node) options() []*node {
	if n.kind == alternation {
		return n.children
	}
	return []*node{n}
}

func (n *node) isAssertion() bool {
	return n.kind == assertion || n.kind == lookAhead || n.kind == lookBehind
}

func (n *node) mayBeEmpty() bool {
	switch n.kind {
	case character:
		return false
	case sequence:
		return !slices.ContainsFunc(n.children, func(child *node) bool { return !child.mayBeEmpty() })
	case repeat:
		return n.least == 0 || n.children[0].mayBeEmpty()
	}
	return n.isAssertion() || slices.ContainsFunc(n.children, (*node).mayBeEmpty)
}

// length returns how many characters every match has, or -1.
func (n *node) length() (total int) {
	switch n.kind {
	case character:
		return 1
	case sequence:
		for _, child := range n.children {
			own := child.length()
			if own < 0 {
				return -1
			}
			total += own
		}
		return total
	case repeat:
		if own := n.children[0].length(); own >= 0 && n.least == n.most && own*n.least <= mostRepeats {
			return own * n.least
		}
	}
	return -1
}

// firstBytes marks those that a match can begin with. It returns nil if the match may be empty.
func (n *node) firstBytes() *[256]bool {
	if n.mayBeEmpty() {
		return nil
	}
	marks := new([256]bool)
	n.markFirstBytes(marks)
	return marks
}

func (n *node) markFirstBytes(marks *[256]bool) {
	if n.isAssertion() {
		return
	}
	n.set.markFirstBytes(marks)
	for _, child := range n.children {
		child.markFirstBytes(marks)
		if n.kind == sequence && !child.mayBeEmpty() {
			return
		}
	}
}

// ligatures are the pairs of ASCII letters that one character folds into.
var ligatures = []string{"ss", "st", "ff", "fi", "fl"}

// checkFolding refuses letters that Oniguruma would also find as one character, such as ss as ß.
func (n *node) checkFolding() error {
	var letters []rune
	n.eachLetter(func(letter rune) { letters = append(letters, letter) })
	for i := 1; i < len(letters); i++ {
		if pair := string(letters[i-1 : i+1]); slices.Contains(ligatures, pair) {
			return lacks("(?i) with the letters %s", pair)
		}
	}
	return nil
}

// eachLetter visits the folded letters in the pattern's order, with a 0 between those that are not in a row.
func (n *node) eachLetter(visit func(rune)) {
	isRow := n.kind == sequence || n.kind == repeat && n.least == n.most
	if len(n.children) == 0 && !isRow {
		visit(n.folded)
	}
	for _, child := range n.children {
		if !isRow {
			visit(0)
		}
		child.eachLetter(visit)
		if n.kind == repeat && isRow && n.least > 1 && child.kind == character {
			visit(child.folded)
		}
		if !isRow {
			visit(0)
		}
	}
}
