package mix

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/support/display"
)

var (
	// ticketsLayout has a record's ticket, its class and its size.
	ticketsLayout = spill.Ints(3, 1).OfHashes()
	// namesLayout has a class and its name.
	namesLayout = spill.Ints(1, 1).WithText()
)

// mostClasses bounds what is held of them in memory.
const mostClasses = 100_000

func (m *mix) tooManyClasses() error {
	return &sources.DataError{Message: m.site.TitleOf("by") + ": " + display.Quote(m.settings.By) +
		" has more than " + display.Number(mostClasses) + " values; is it the right feature?"}
}

func (m *mix) survey() operator.Phase {
	divide := func(r *operator.Round) ([]parts.Slice, error) { return r.Slices(r.Table(m.table("tickets"))), nil }
	return operator.Phase{
		Name: "SortTickets", IsSurvey: true, Foresees: true, Start: m.startSurvey,
		Reads: []operator.Column{m.class, m.size, m.byColumn(), operator.Split},
		Then: slices.Concat(
			operator.Merging("Tickets", m.table("tickets"), ticketsLayout),
			operator.Merging("MixedValues", m.table("names"), namesLayout),
			operator.Merging("Unmixed", m.table("bad"), operator.VerdictLayout),
			[]operator.Stage{
				operator.NewStage("WeighValues", divide, weigh, m.apportion),
				operator.NewStage("FindLastTickets", m.divideSearch, findLastTickets, m.noteLastTickets),
			},
		),
	}
}

// startSurvey leaves out the records that will be rejected, so that the good ones alone fill the shares.
func (m *mix) startSurvey(c *operator.Context) (operator.Processor, error) {
	tickets, names := c.Table(m.table("tickets"), ticketsLayout), c.Table(m.table("names"), namesLayout)
	bad, isNamed := c.Table(m.table("bad"), operator.VerdictLayout), map[int64]bool{}
	return operator.ProcessorFunc(func(r *operator.Records) error {
		classes, sizes, numbers := r.Ints(m.class), r.Ints(m.size), r.Ints(operator.Number)
		doomed := r.Columns[operator.Doomed]
		for row, split := range r.Ints(operator.Split) {
			if split != operator.Train {
				continue
			}
			if doomed != nil && doomed.Ints[row] == operator.WillBeRejected {
				if err := bad.AddInts(numbers[row], 1); err != nil {
					return err
				}
				continue
			}
			if class := classes[row]; !isNamed[class] {
				if isNamed[class] = true; len(isNamed) > mostClasses {
					return m.tooManyClasses()
				}
				if err := names.AddWithText(m.appendName(nil, c, r, row), class); err != nil {
					return err
				}
			}
			if err := tickets.AddInts(int64(m.ticket(numbers[row])), classes[row], sizes[row]); err != nil {
				return err
			}
		}
		return nil
	}), nil
}

// sizes is by class.
type sizes map[int64]int64

func weigh(t *operator.Task, slice parts.Slice) (sizes, error) {
	own, c := sizes{}, spill.NewCursor(t.Ctx, ticketsLayout, slice)
	for ; c.Valid(); c.Next() {
		own[c.Int(1)] += c.Int(2)
	}
	return own, c.Close()
}

func (m *mix) readClasses(r *operator.Round) ([]*class, error) {
	byID := map[int64]*class{}
	for name := range m.settings.Weights {
		id := classOf([]byte(name))
		byID[id] = &class{ID: id, Name: name}
	}
	c := spill.NewCursor(r.Ctx, namesLayout, parts.Slice{Runs: r.TakeTable(m.table("names"))})
	for ; c.Valid() && len(byID) <= mostClasses; c.Next() {
		byID[c.Int(0)] = &class{ID: c.Int(0), Name: string(c.Text(1))}
	}
	if err := c.Close(); err != nil {
		return nil, err
	}
	if len(byID) > mostClasses {
		return nil, m.tooManyClasses()
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b *class) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// apportion works out each class's share, and in which slice of the tickets its last round ends.
func (m *mix) apportion(r *operator.Round, bySlice []sizes) error {
	classes, err := m.readClasses(r)
	if err != nil {
		return err
	}
	for _, c := range classes {
		for _, own := range bySlice {
			c.Size += own[c.ID]
		}
	}
	if err := m.findShares(classes, r.Env.Observe != nil); err != nil {
		return err
	}
	for _, c := range classes {
		for c.HasRest && c.Rest >= bySlice[c.Slice][c.ID] {
			c.Rest -= bySlice[c.Slice][c.ID]
			c.Slice++
		}
	}
	return m.writeClasses(r, classes)
}

func (m *mix) writeClasses(r *operator.Round, classes []*class) error {
	data, err := json.Marshal(classes)
	if err != nil {
		return err
	}
	return r.Notes.Write(r.Ctx, m.table("classes"), data)
}

// A search is for the first ticket of each of some classes that does not fit in the size which is left.
type search struct {
	Slice parts.Slice
	Left  sizes
}

func (m *mix) divideSearch(r *operator.Round) (tasks []search, _ error) {
	classes, err := m.loadClasses(r.Ctx, r.Notes)
	if err != nil {
		return nil, err
	}
	for _, slice := range r.Slices(r.TakeTable(m.table("tickets"))) {
		tasks = append(tasks, search{slice, sizes{}})
	}
	for _, c := range classes {
		if c.HasRest {
			tasks[c.Slice].Left[c.ID] = c.Rest
		}
	}
	return slices.DeleteFunc(tasks, func(s search) bool { return len(s.Left) == 0 }), nil
}

func findLastTickets(t *operator.Task, task search) (map[int64]uint64, error) {
	found, c := map[int64]uint64{}, spill.NewCursor(t.Ctx, ticketsLayout, task.Slice)
	for ; c.Valid() && len(task.Left) > 0; c.Next() {
		class, size := c.Int(1), c.Int(2)
		switch left, isSought := task.Left[class]; {
		case !isSought:
		case size > left:
			found[class] = uint64(c.Int(0))
			delete(task.Left, class)
		default:
			task.Left[class] -= size
		}
	}
	return found, c.Close()
}

func (m *mix) noteLastTickets(r *operator.Round, results []map[int64]uint64) error {
	classes, err := m.loadClasses(r.Ctx, r.Notes)
	if err != nil {
		return err
	}
	found, mostUses := map[int64]uint64{}, int64(1)
	for _, own := range results {
		maps.Copy(found, own)
	}
	for _, c := range classes {
		c.EndTicket = found[c.ID]
		c.Slice, c.Rest = 0, 0 // they depend on how the work was cut
		mostUses = max(mostUses, c.uses(0))
	}
	r.Notes.Set(m.table("rounds"), strconv.FormatInt(min(mostUses, mostRounds), 10))
	return m.writeClasses(r, classes)
}
