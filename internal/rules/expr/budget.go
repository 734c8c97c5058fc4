package expr

import "github.com/recordmill/recordmill/internal/columns/batch"

// A loop holds its result for all its rows at once, and a tiny record can give a huge value. So the loops run over
// a window of a batch's rows, which is the whole batch unless that would take more than their budget.
const (
	// mostResults is about how many bytes LeadingValues returns, and mostResult how many one record's value may have.
	mostResults = 4 << 20
	mostResult  = 256 << 20
	// windowBudget is for a window of several rows. It is what a long expression needs for a full batch.
	windowBudget = 16 << 20
	// A window of one row gets leastRowBudget, and more for a large record.
	leastRowBudget = 64 << 20
	mostRowBudget  = 512 << 20
	// bytesPerValue is about what a vector takes for a row, without the bytes of a text.
	bytesPerValue = 12
)

// A budget is the bytes that the loops may still take. A loop that finds it spent gives empty values, and the run is void.
type budget struct{ left int }

// take reports whether there was room.
func (b *budget) take(bytes int) bool {
	b.left -= bytes
	return !b.isSpent()
}

func (b *budget) spendAll() { b.left = -1 }

func (b *budget) isSpent() bool { return b.left < 0 }

func totalLength(texts []string) (total int) {
	for _, text := range texts {
		total += len(text)
	}
	return total
}

// runWindow computes as many rows from first as fit the budget, and at least one. The result has a state for each.
func (e *Evaluator) runWindow(first, end int) *vector {
	if e.loop == nil {
		return e.undecided(end - first)
	}
	for rows := end - first; rows > 1; rows = min(rows/2, 2*e.lastWindow) {
		if result := e.runLoops(first, rows, windowBudget); result != nil {
			e.lastWindow = rows
			return result
		}
	}
	e.lastWindow = 1
	if result := e.runLoops(first, 1, e.rowBudget(first)); result != nil {
		return result
	}
	// The interpreter keeps no value that it is done with, and has limits of its own.
	return e.undecided(1)
}

// runLoops returns nil if the rows take more than so many bytes.
func (e *Evaluator) runLoops(first, rows, bytes int) *vector {
	e.budget.left = bytes
	if !e.budget.take(rows * e.loopCount * bytesPerValue) {
		return nil
	}
	for name, v := range e.variables {
		e.windows[name].show(v, first, first+rows)
	}
	result := e.loop(rows)
	if e.budget.isSpent() {
		return nil
	}
	return result
}

// undecided leaves so many rows to the interpreter.
func (e *Evaluator) undecided(rows int) *vector {
	for row := range e.nothing.start(rows).states {
		e.nothing.giveUp(row)
	}
	return &e.nothing
}

// rowBudget depends on the record alone, so that its result does not depend on how the batches were cut.
func (e *Evaluator) rowBudget(row int) int {
	size := 0
	for _, leaf := range e.Reads {
		column := e.columns[leaf]
		start, end := column.Start(row), column.Start(row+1)
		size += 8 * (end - start)
		if column.Kind == batch.Text {
			size += batch.Start(column.Texts.Ends, end) - batch.Start(column.Texts.Ends, start)
		}
	}
	return min(leastRowBudget+8*size, mostRowBudget)
}
