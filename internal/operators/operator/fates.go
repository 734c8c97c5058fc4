package operator

import (
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/sources"
)

// A Guard protects the records for which a step has dropped others. To skip one of them as bad would lose those too.
type Guard struct {
	// Step is that step's title.
	Step string
	// Protected is 1 for such a record, and for whatever is made from it. Without a column, every record may be one.
	Protected Column
	// Note names one that the step sets if any record is protected.
	Note string
}

// A Fate is what has become of a record. One that a rule drops has none, unless it is known to be bad.
type Fate int64

// The fates. Where several records come from one, a single one that is stored outweighs those that are rejected.
const (
	Stored Fate = iota
	Rejected
)

// A Lineage tells a step what becomes of the records that it gave, so that it keeps no key for later appends unless it should.
type Lineage struct {
	// High and Low hold the number by which the step knows a record.
	High, Low Column
	// IsShared says that several records may have one number. Only then is the step told of those that are stored.
	IsShared bool
	// Note tells the step. Several threads may call it.
	Note func(t *Task, high, low int64, fate Fate) error
}

// FollowsFates reports whether a build has any use for lineages.
func (e *Env) FollowsFates() bool { return e.Appendable && e.SkipsBad }

// SharedLineages returns those for the records that a step makes by taking the schema's apart.
func (s *Schema) SharedLineages() (shared []Lineage) {
	for _, lineage := range s.Lineages {
		lineage.IsShared = true
		shared = append(shared, lineage)
	}
	return shared
}

// LoseTrack is for records that no longer say which of the earlier ones they come from.
func (s *Schema) LoseTrack() {
	s.HasSources = false
	s.Guards, s.Lineages = slices.Clone(s.Guards), nil
	for i := range s.Guards {
		s.Guards[i].Protected = NoColumn
	}
}

// ProtectedColumns returns those of the guards, if a bad record may be skipped.
func (s *Schema) ProtectedColumns(env *Env) (columns []Column) {
	for _, guard := range s.Guards {
		if env.SkipsBad && guard.Protected != NoColumn {
			columns = append(columns, guard.Protected)
		}
	}
	return columns
}

// LineageColumns returns those of the lineages, if the build follows them.
func (s *Schema) LineageColumns(env *Env) (columns []Column) {
	for i := 0; i < len(s.Lineages) && env.FollowsFates(); i++ {
		columns = append(columns, s.Lineages[i].High, s.Lineages[i].Low)
	}
	return columns
}

// NotingStored returns the phases that end the lineages, where the records can no longer be told apart or be rejected.
func (s *Schema) NotingStored(env *Env) (phases []Phase) {
	for _, lineage := range s.Lineages {
		if lineage.IsShared && env.FollowsFates() {
			phases = append(phases, Phase{Reads: []Column{lineage.High, lineage.Low}, Start: lineage.startNotingStored})
		}
	}
	return phases
}

func (l Lineage) startNotingStored(c *Context) (Processor, error) {
	return ProcessorFunc(func(r *Records) error {
		high, low := r.Ints(l.High), r.Ints(l.Low)
		for i := 0; i < r.Len && !c.IsRepeat(); i++ {
			if i == 0 || high[i] != high[i-1] || low[i] != low[i-1] {
				c.Fail(l.Note(c.Task, high[i], low[i], Stored))
			}
		}
		return c.Emit(r)
	}), nil
}

// CheckGuards fails the build if a record that is rejected, or is a row of one that is, must not be skipped.
func (c *Context) CheckGuards(guards []Guard, r *Records, record int, loss Loss) {
	if c.link.IsRepeat || !c.Task.Env.SkipsBad {
		return
	}
	for _, guard := range guards {
		if guard.Protected != NoColumn && r.Ints(guard.Protected)[record] == 0 {
			continue
		}
		// In a dataset that grows, a record that has been lost track of would keep its key, and displace later ones.
		if c.Notes.Get(guard.Note) == "" && !c.Task.Env.Appendable {
			continue
		}
		const format = "%s: %v\n%s may have dropped other records for this one, so it cannot be skipped; " +
			"mend it, or put that step after the one that rejects it"
		c.Fail(&sources.DataError{Message: fmt.Sprintf(format, loss.Where(), loss.Fault, guard.Step)})
	}
}

// DropBad is Drop for a record that a later step would have rejected, and which so must not keep its keys in earlier ones.
// The phase reads the LineageColumns of its schema.
func (c *Context) DropBad(r *Records, record int, rule string) {
	c.Drop(r, record, rule)
	c.noteRejected(c.link.In.Lineages, r, record)
}

func (c *Context) noteRejected(lineages []Lineage, r *Records, record int) {
	if c.link.IsRepeat || !c.Task.Env.FollowsFates() {
		return
	}
	for _, l := range lineages {
		c.Fail(l.Note(c.Task, r.Ints(l.High)[record], r.Ints(l.Low)[record], Rejected))
	}
}
