package disjoint

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/engine/gate"
	"github.com/recordmill/recordmill/internal/engine/parts"
	"github.com/recordmill/recordmill/internal/engine/rows"
	"github.com/recordmill/recordmill/internal/engine/stages"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A leakFinder finds the values that a new record has in one split, and any record in another.
type leakFinder struct{ *stages.Build }

type leakTask struct {
	Values parts.Slice
	Splits []string
}

func (f leakFinder) Divide(_ context.Context, state *stages.State) (tasks []leakTask, _ error) {
	for _, slice := range f.EvenSlices(state.Keys[0]) {
		tasks = append(tasks, leakTask{slice, state.Splits})
	}
	state.Keys = nil
	return tasks, nil
}

func (f leakFinder) Run(ctx context.Context, _ *convert.Worker, _ int, task leakTask) (map[string]gate.Leak, error) {
	leaks := map[string]gate.Leak{}
	var hash, next [rows.HashSize]byte
	var body []byte
	var splits []string
	isNew := false
	settle := func() {
		if len(splits) > 1 && isNew {
			name := f.Spec.Expect.Disjoint[body[0]]
			leak := leaks[name]
			leak.Values++
			if len(leak.Examples) < leaksShown {
				slices.Sort(splits)
				leak.Examples = append(leak.Examples, fmt.Sprintf("%s is in %s", display.Quote(string(body[valueHeadSize:])), strings.Join(splits, " and ")))
			}
			leaks[name] = leak
		}
		splits, isNew = splits[:0], false
	}
	err := task.Values.Read(ctx, func(r *parts.Reader) error {
		return r.Each(func(e parts.Entry) error {
			binary.BigEndian.PutUint64(next[:], e.Key)
			copy(next[8:], e.Header)
			if next != hash {
				settle()
				hash, body = next, append(body[:0], e.Body...)
			}
			if split := task.Splits[binary.LittleEndian.Uint16(e.Body[2:])]; !slices.Contains(splits, split) {
				splits = append(splits, split)
			}
			isNew = isNew || e.Body[1] == 1
			return nil
		})
	})
	settle()
	return leaks, err
}

func (f leakFinder) Collect(_ context.Context, state *stages.State, results []map[string]gate.Leak) error {
	state.Leaks = map[string]gate.Leak{}
	for _, leaks := range results {
		for name := range leaks {
			examples := append(state.Leaks[name].Examples, leaks[name].Examples...)
			state.Leaks[name] = gate.Leak{Values: state.Leaks[name].Values + leaks[name].Values, Examples: examples[:min(len(examples), leaksShown)]}
		}
	}
	return nil
}
