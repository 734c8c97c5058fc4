package read

import (
	"cmp"
	"errors"

	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/sources/feed"
)

// restLost is the kind of a reject that stands for the rest of its file.
const restLost = "rest_of_file"

// addLoss lists a record that does not get into the batch. It is bad if it has a fault, and else dropped by the rule.
func (f *feeder) addLoss(at feed.Place, raw []byte, fault *record.Error, rule string) {
	f.source.Unit = at.Unit
	loss := operator.Loss{Source: &f.source, Place: at.N, Number: int64(len(f.places)), Fault: fault, Rule: rule}
	loss.SourceName = f.result.piece.Source
	f.thread.Pending.AddBefore(loss, raw)
}

// dropEarly reports whether a keep rule drops the record, whatever else is wrong with it.
func (f *feeder) dropEarly(at feed.Place, g *features.Given) bool {
	rule := f.reader.DroppedBy(g)
	if rule == "" {
		return false
	}
	account := f.thread.Chain.Tally.Step(0)
	if account.Dropped == nil {
		account.Dropped = map[string]int64{}
	}
	account.Dropped[rule]++
	f.countForSource(rule)
	if f.job.run.Task.Env.KeepsDropped {
		f.addLoss(at, g.Readable(), nil, rule)
	}
	return true
}

// lose takes a record that does not fit the spec.
func (f *feeder) lose(at feed.Place, g *features.Given, cause error) (more bool) {
	if err := f.reader.Converter.Failure(); err != nil {
		f.result.err = cmp.Or(f.result.err, err)
		return false
	}
	if !f.dropEarly(at, g) {
		f.reject(at, g.Raw(), cause)
	}
	return true
}

func (f *feeder) reject(at feed.Place, raw []byte, cause error) {
	fault, ok := errors.AsType[*record.Error](cause)
	if !ok {
		fault = &record.Error{Kind: kindOfUnreadable(cause), Cause: cause.Error()}
	}
	f.addLoss(at, raw, fault, "")
	f.result.unfit++
	f.countForSource("")
}

// countForSource takes the rule that has dropped a record, or "" for a bad one.
func (f *feeder) countForSource(rule string) {
	if name := f.result.piece.Source; name != "" {
		f.thread.Chain.Tally.Source(name).Lose(rule)
	}
}

// Reject implements feed.Sink.
func (f *feeder) Reject(at feed.Place, raw []byte, cause error) bool {
	f.count(1)
	f.reject(at, raw, cause)
	if f.job.pool.StopsAtEndless && f.result.piece.IsPipe && errors.Is(cause, feed.ErrTooLarge) {
		f.result.isEndless = true
		return false
	}
	return f.flushIfFull()
}

func kindOfUnreadable(cause error) string {
	switch {
	case errors.Is(cause, feed.ErrTooLarge):
		return "size"
	case errors.Is(cause, feed.ErrRestLost):
		return restLost
	}
	return "unreadable"
}
