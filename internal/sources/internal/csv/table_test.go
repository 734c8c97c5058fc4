package csv

import (
	"fmt"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
)

type account struct {
	feed.Sink
	lines []string
}

func (a *account) Rows(block *feed.Block, first, end int) bool {
	for row := first; row < end; row++ {
		line := fmt.Sprintf("%v %q:", block.Place(row), block.Raw(row))
		for _, v := range block.Vectors {
			line += fmt.Sprintf(" %q", v.Spans[row].In(v.Text))
		}
		a.lines = append(a.lines, line)
	}
	return true
}

func (a *account) Reject(at feed.Place, raw []byte, cause error) bool {
	a.lines = append(a.lines, fmt.Sprintf("%v %q: %v", at, raw, cause))
	return true
}

func (a *account) BlankRow() { a.lines = append(a.lines, "blank") }

func FuzzGatheredRowsAgreeWithSplit(f *testing.F) {
	for _, seed := range seeds {
		for options := range byte(32) {
			f.Add([]byte(seed), options)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, options byte) {
		d := &Dialect{Syntax: Syntax{Separator: ',', LineEnd: "\n\r"[options&1], Spaced: options&2 != 0, NoQuotes: options&4 != 0}, header: "a,b"}
		d.Table = values.Table{Columns: make([]string, 1+options>>3&3)}
		var accounts [2]account
		for i := range accounts {
			rows := table{sink: &accounts[i], limit: 40, tooLarge: feed.ErrTooLarge}
			rows.reset(d, data, 0, 0)
			rows.marks = rows.marks[:i*len(rows.marks)] // without marks, split reads every row
			rows.read()
		}
		if got, want := accounts[1].lines, accounts[0].lines; !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}
