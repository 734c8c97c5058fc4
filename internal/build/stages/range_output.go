package stages

import (
	"github.com/recordmill/recordmill/internal/build/parts"
	"github.com/recordmill/recordmill/internal/build/rejects"
)

// MostOpenParts is the number of splits up to which a range keeps a file open for each.
const MostOpenParts = 16

// rangeOutput is the convert.Output that writes parts.
type rangeOutput struct {
	stop   *Stop
	number int
	// Records go to the sorter in a shuffle, and else to their split's writer.
	sorter  *parts.Sorter
	writers []*parts.Writer
	rejects *parts.Writer
	encoded []byte
	// With more splits, their records wait here until they are many, and are then written a split at a time.
	waiting                  []parts.Records
	waitingSize, mostWaiting int
}

func (o *rangeOutput) Wanted() bool { return o.stop.wants(o.number) }

func (o *rangeOutput) Records(split int, records parts.Records) error {
	if o.sorter != nil {
		return o.sorter.Add(split, records.Data)
	}
	if o.waiting == nil {
		return o.writers[split].Add(records)
	}
	own := &o.waiting[split]
	own.Data, own.Count, o.waitingSize = append(own.Data, records.Data...), own.Count+records.Count, o.waitingSize+len(records.Data)
	if o.waitingSize < o.mostWaiting {
		return nil
	}
	return o.writeWaiting()
}

func (o *rangeOutput) writeWaiting() error {
	for split, records := range o.waiting {
		if records.Count == 0 {
			continue
		}
		records.Sum()
		if err := o.writers[split].Add(records); err != nil {
			return err
		}
		if err := o.writers[split].EndPart(); err != nil {
			return err
		}
	}
	clear(o.waiting)
	o.waitingSize = 0
	return nil
}

func (o *rangeOutput) Rejects(list *rejects.List) error {
	o.encoded = list.AppendEncoded(o.encoded[:0])
	records := parts.Records{Data: o.encoded, Count: int64(list.Len())}
	records.Sum()
	return o.rejects.Add(records)
}

func (o *rangeOutput) close(r *receipt) (err error) {
	if err = o.writeWaiting(); err != nil {
		return err
	}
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
