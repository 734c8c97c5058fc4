package infer

import (
	"bytes"
	"fmt"
)

// mostClasses is the most distinct strings of a column that looks like a label.
const mostClasses = 100

var separators = [...]string{"|", ";", ","}

// A stringUse shows whether a column's strings look like classes, or like lists.
type stringUse struct {
	count    int
	distinct map[string]bool
	// withDoubleColon counts the strings that hold "::", which stands between MovieLens's cells.
	withDoubleColon int
	// cut has, for each separator, the strings that hold it, and their pieces.
	cut [len(separators)]struct {
		strings, pieces int
		distinct        map[string]bool
	}
}

func note(distinct *map[string]bool, text []byte) {
	if *distinct == nil {
		*distinct = map[string]bool{}
	}
	if len(*distinct) <= 10*mostClasses {
		(*distinct)[string(text[:min(len(text), 100)])] = true
	}
}

func (u *stringUse) add(text []byte) {
	u.count++
	note(&u.distinct, text)
	if bytes.Contains(text, []byte("::")) {
		u.withDoubleColon++
	}
	for i, separator := range separators {
		// In prose a space follows.
		if cut := &u.cut[i]; bytes.Contains(text, []byte(separator)) && !bytes.Contains(text, []byte(separator+" ")) {
			cut.strings++
			for piece := range bytes.SplitSeq(text, []byte(separator)) {
				cut.pieces++
				note(&cut.distinct, piece)
			}
		}
	}
}

// looksLikeRows reports whether lines of text are more likely the rows of a table.
func (u *stringUse) looksLikeRows() bool { return u.count > 1 && u.withDoubleColon == u.count }

func (u *stringUse) hint() string {
	for i, cut := range u.cut {
		if isShared := len(cut.distinct) < min(cut.pieces, 10*mostClasses); cut.strings >= 2 && 5*cut.strings >= u.count && (isShared || separators[i] == "|") {
			return fmt.Sprintf("these look like lists: {dtype: string, sequence_rank: 1, separator: %q} would cut them", separators[i])
		}
	}
	if n := len(u.distinct); n > 1 && n <= mostClasses && u.count >= 3*n {
		return fmt.Sprintf("%d distinct values: {type: class_label, learn: true} would store their numbers", n)
	}
	return ""
}
