package batch

// Lists holds lists end to end. Values after the last end belong to a list that is still open.
type Lists[T any] struct {
	Values []T
	Ends   []int
}

// Start returns where list i begins, given where each list ends.
func Start(ends []int, i int) int {
	if i == 0 {
		return 0
	}
	return ends[i-1]
}

// At returns list i.
func (l *Lists[T]) At(i int) []T { return l.Values[Start(l.Ends, i):l.Ends[i]] }

// Open returns the values of the open list.
func (l *Lists[T]) Open() []T { return l.Values[Start(l.Ends, len(l.Ends)):] }

// Push adds a value to the open list.
func (l *Lists[T]) Push(v T) { l.Values = append(l.Values, v) }

// Close ends the open list.
func (l *Lists[T]) Close() { l.Ends = append(l.Ends, len(l.Values)) }

// Add adds a whole list.
func (l *Lists[T]) Add(list []T) {
	l.Values = append(l.Values, list...)
	l.Close()
}

// Truncate keeps the first n lists.
func (l *Lists[T]) Truncate(n int) { l.Values, l.Ends = l.Values[:Start(l.Ends, n)], l.Ends[:n] }

func (l *Lists[T]) append(from *Lists[T], lists []int) {
	for _, i := range lists {
		l.Add(from.At(i))
	}
}
