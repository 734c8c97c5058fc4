package components

import (
	"cmp"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/storage/parts"
)

// A table is sorted links, in few enough runs to be read at once. Its folder has just their files.
type table struct {
	runs   []parts.Run
	folder *parts.Folder
}

func (f Finder) open(runs []parts.Run) *spill.Cursor {
	return spill.NewCursor(f.Ctx, Layout, parts.Slice{Runs: runs, Keyed: true})
}

// use reads a table for the last time.
func (f Finder) use(t *table, read func(*spill.Cursor) error) error {
	c := f.open(t.runs)
	err := read(c)
	return cmp.Or(err, c.Close(), t.folder.RemoveFiles())
}

// rewrite replaces a table with the links that an operation makes of it.
func (f Finder) rewrite(t *table, operation func(*spill.Cursor, addLink) error) (_ *table, err error) {
	next := &table{folder: f.Folder.Scratch()}
	sorter := spill.NewSorter(next.folder, Layout, f.SortSize)
	add := func(from, to int64) error { return sorter.AddInts(from, to) }
	if err := f.use(t, func(c *spill.Cursor) error { return operation(c, add) }); err != nil {
		return nil, err
	}
	next.runs, err = sorter.Close()
	for len(next.runs) > f.FanIn && err == nil {
		merger := spill.NewMerger(f.Ctx, Layout, parts.Slice{Runs: next.runs[:f.FanIn], Keyed: true})
		var run parts.Run
		run, err = merger.WriteRun(next.folder, Layout)
		merger.Close()
		next.runs = append(next.runs[f.FanIn:], run)
	}
	return next, err
}
