package group

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/stats"
	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/operators/steps"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A grouper reads rows that are sorted by group and order, and writes a record for each group or window.
type grouper struct{ *stages.Build }

type groupTask struct {
	Split   int
	Rows    parts.Slice
	Splits  []string
	Learned string `json:",omitempty"`
	// Total is the rows of the whole split.
	Total int64
}

func (g grouper) Divide(_ context.Context, state *stages.State) (tasks []groupTask, err error) {
	for split, runs := range state.RunsByName() {
		total, _ := parts.Size(runs...)
		for _, slice := range g.EvenSlices(runs) {
			tasks = append(tasks, groupTask{split, slice, state.Splits, state.Learned, total})
		}
	}
	return tasks, nil
}

// A grouping is one task under way.
type grouping struct {
	*stages.Build
	*stages.BatchWriter
	*schema.Group
	task groupTask
	// rows holds the current group's latest, and out the records that are ready.
	rows, out *batch.Batch
	// sources has the column of rows for each of out's but the mask. The first so many shared are those of by.
	sources []int
	shared  int
	fillers []*batch.Column
	marks   convert.Marks
	current group
}

type group struct {
	key, rest uint64
	// seen counts its rows so far, covered those in a window, and windowEnd those up to the end of the last.
	// size is the bytes that have been read.
	seen, covered, windowEnd, size int
	isMeasured, isTooLarge         bool
}

func (g grouper) Run(ctx context.Context, _ *convert.Worker, _ int, task groupTask) (stages.Rewritten, error) {
	finish, err := g.FinishFor(ctx, task.Learned)
	if err != nil {
		return stages.Rewritten{}, err
	}
	leaves, stored := steps.RecordSpec(finish.Spec).Leaves(), finish.Spec.Stored().Leaves()
	own := &grouping{Build: g.Build, Group: g.Spec.Group, task: task, rows: batch.New(leaves), out: batch.New(stored)}
	var members []int
	for i, leaf := range leaves {
		if slices.Contains(own.By, leaf.Path[0]) {
			own.sources, own.shared = append(own.sources, i), own.shared+1
			continue
		}
		filler, err := steps.Filler(leaf, cmp.Or(own.Length.Pad, "true"), true)
		members, own.fillers = append(members, i), append(own.fillers, filler)
		if err != nil {
			return stages.Rewritten{}, err
		}
	}
	own.sources, own.marks.Level = append(own.sources, members...), stats.LevelFor(task.Total)
	own.BatchWriter = g.NewBatchWriter(ctx, stored, convert.GroupRows, task.Splits)
	err = task.Rows.Read(ctx, func(r *parts.Reader) error {
		return r.Each(func(row parts.Entry) error { return own.add(ctx, row) })
	})
	if err == nil {
		err = own.endGroup()
	}
	if err == nil {
		err = own.flush()
	}
	return own.End(err)
}

func (g *grouping) add(ctx context.Context, row parts.Entry) error {
	c := &g.current
	if rest := binary.BigEndian.Uint64(row.Header); c.seen == 0 || row.Key != c.key || rest != c.rest {
		if err := g.endGroup(); err != nil {
			return err
		}
		*c = group{key: row.Key, rest: rest}
	}
	most := g.mostRows()
	c.seen++
	if c.isTooLarge || g.isCutOff(c.seen) {
		return nil
	}
	if most > 0 && g.rows.Len >= most+max(most, 256) {
		g.rows.Keep(batch.Numbers(g.rows.Len)[g.rows.Len-most:])
	}
	rows.Read(g.rows, row.Body)
	c.size += len(row.Body)
	if !c.isMeasured && c.size > min(g.Pool.MaxRecordSize(), measuredFrom) {
		if err := g.measure(ctx); err != nil || c.isTooLarge {
			return err
		}
	}
	if size := g.Window.Size; size > 0 && c.seen >= size && (c.seen-size)%cmp.Or(g.Window.Stride, size) == 0 {
		c.covered, c.windowEnd = c.covered+min(size, c.seen-c.windowEnd), c.seen
		return g.addRecord(g.rows.Len-size, g.rows.Len)
	}
	return nil
}

// mostRows returns how many a record takes, or 0 for all of its group's.
func (g *grouping) mostRows() int { return cmp.Or(g.Window.Size, g.Length.Max) }

// isCutOff reports whether max_length leaves out a group's row of this number, from 1, whatever follows.
func (g *grouping) isCutOff(number int) bool {
	return g.Length.Max > 0 && number > g.Length.Max && g.Length.Truncate != "start"
}

// measuredFrom is the size at which a group is large. Windows before that are written, so it is no part of Tuning.
const measuredFrom = 8 << 20

var errTooLarge = errors.New("the group is too large")

// measure reads ahead through a large group, so that rows which are too large for one record are never held.
func (g *grouping) measure(ctx context.Context) error {
	c, most, seen, size := &g.current, g.mostRows(), 0, 0
	var latest []int // the sizes of the last so many rows
	alone := parts.CutByKey(g.task.Rows.Runs, []uint64{c.key}, true)[0]
	alone.Beyond = ^c.key
	err := alone.Read(ctx, func(r *parts.Reader) error {
		return r.Each(func(row parts.Entry) error {
			if binary.BigEndian.Uint64(row.Header) != c.rest || g.isCutOff(seen+1) {
				return nil
			}
			seen, size = seen+1, size+len(row.Body)
			if most > 0 {
				latest = append(latest, len(row.Body))
			}
			if len(latest) > most {
				size, latest = size-latest[0], latest[1:]
			}
			if size > g.Pool.MaxRecordSize() {
				return errTooLarge
			}
			return nil
		})
	})
	c.isMeasured, c.isTooLarge = true, errors.Is(err, errTooLarge)
	if c.isTooLarge {
		return nil
	}
	return err
}

func (g *grouping) endGroup() error {
	defer g.rows.Truncate(0)
	c, counts := &g.current, &g.Result.Reshaped
	counts.RowsIn += int64(c.seen)
	switch most := cmp.Or(g.Length.Max, c.seen); {
	case c.seen == 0:
		return nil
	case c.isTooLarge && g.mostRows() > 0:
		return g.reject("size", fmt.Sprintf("%s of it take more than %s; make the window or max_length smaller, or raise --max_record_size",
			display.Count(min(g.mostRows(), c.seen), "row"), display.Bytes(int64(g.Pool.MaxRecordSize()))))
	case c.isTooLarge:
		return g.reject("size", fmt.Sprintf("its %s take more than %s; cut it with window or max_length, or raise --max_record_size",
			display.Count(c.seen, "row"), display.Bytes(int64(g.Pool.MaxRecordSize()))))
	case c.seen > most && g.Length.Truncate == "error":
		return g.reject("shape", fmt.Sprintf("want at most %s, got %d", display.Count(most, "row"), c.seen))
	case g.Window.Size > 0:
		counts.RowsUncovered += int64(c.seen - c.covered)
		return nil
	default:
		counts.RowsCut += int64(max(c.seen-most, 0))
		return g.addRecord(max(g.rows.Len-most, 0), g.rows.Len)
	}
}

func (g *grouping) reject(kind, cause string) error {
	key := batch.Batch{Len: 1}
	for _, source := range g.sources[:g.shared] {
		key.Columns = append(key.Columns, g.rows.Columns[source])
	}
	name := "the group " + display.Excerpt(key.AppendJSON(nil, 0))
	if g.shared == 0 {
		name = "the group of the row " + display.Excerpt(g.rows.AppendJSON(nil, 0))
	}
	g.Result.Reshaped.RowsRejected += int64(g.current.seen - g.current.covered)
	return g.Note(rejects.Cause{File: "the split " + g.task.Splits[g.task.Split], Kind: kind, Message: name + ": " + cause}, 0, "", g.rows.AppendJSON(nil, 0))
}

// addRecord makes one of the rows from start up to end.
func (g *grouping) addRecord(start, end int) error {
	size := 0
	for i := range g.out.Columns {
		switch column := &g.out.Columns[i]; {
		case i == len(g.sources):
			steps.AppendMask(column, end-start)
		case i < g.shared:
			column.Append(&g.rows.Columns[g.sources[i]], []int{start})
		case g.Length.Pad != "":
			from := &g.rows.Columns[g.sources[i]]
			steps.Pad(column, from, from.Start(start), from.Start(end), g.fillers[i-g.shared])
		default:
			column.AppendNested(&g.rows.Columns[g.sources[i]], start, end)
			column.Close(false)
		}
		size += g.out.Columns[i].Size()
	}
	g.out.Len++
	g.marks.Positions = append(g.marks.Positions, int64(g.current.rest)+int64(g.current.seen))
	if size < record.MostHeld {
		return nil
	}
	return g.flush()
}

func (g *grouping) flush() error { return g.WriteReshaped(g.task.Split, g.out, &g.marks) }

func (g grouper) Collect(ctx context.Context, state *stages.State, results []stages.Rewritten) error {
	tally, reshaped := state.ReplaceRecords(results)
	state.Summary.Group = &reshaped
	p, err := g.Plan(ctx)
	if err != nil {
		return err
	}
	if p.Extends && reshaped.RowsIn > 0 {
		state.Summary.Warnings = append(state.Summary.Warnings, "groups form within each append, so a key that came before now has another record; --overwrite joins them")
	}
	return g.JudgeAgain(ctx, state, &tally, "each group is bad, or shorter than a window")
}
