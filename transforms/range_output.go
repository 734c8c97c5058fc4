package transforms

import (
	"github.com/recordmill/recordmill/transforms/internal/convert"
	"github.com/recordmill/recordmill/transforms/internal/parts"
)

// rangeOutput is the convert.Output that writes parts.
type rangeOutput struct {
	session *session
	index   int
	// Records go to the sorter in a shuffle, and else to their split's writer.
	sorter  *parts.Sorter
	writers []*parts.Writer
	rejects *parts.Writer
}

func (o *rangeOutput) Wanted() bool { return int64(o.index) <= o.session.lastWanted.Load() }

func (o *rangeOutput) Records(split int, records parts.Batch) error {
	if o.sorter != nil {
		return o.sorter.Add(split, records.Data)
	}
	return o.writers[split].Add(records)
}

func (o *rangeOutput) Reject(reject convert.Reject) error {
	line := parts.Batch{Data: append(mustJSON(reject), '\n'), Count: 1}
	line.Sum()
	return o.rejects.Add(line)
}

func (o *rangeOutput) close(r *receipt) (err error) {
	if r.Rejects, err = o.rejects.Close(); err == nil && o.sorter != nil {
		err = o.sorter.Close()
		r.Runs = o.sorter.Runs
	}
	for i := 0; i < len(o.writers) && err == nil; i++ {
		var run parts.Run
		run, err = o.writers[i].Close()
		r.Runs = append(r.Runs, []parts.Run{run})
	}
	return err
}

func (o *rangeOutput) abort() {
	for _, w := range append(o.writers, o.rejects) {
		w.Abort()
	}
}
