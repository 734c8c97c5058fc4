package schema

// A Length bounds a sequence. The zero value does not.
type Length struct {
	Max int
	// Truncate is what happens to a longer one: its "end" is cut, which is the default, or its "start", or it is an "error".
	Truncate string
	// Pad, if set, is the value that fills a shorter one, as JSON text.
	Pad string
}

// Learn makes a label's classes from the data. A limit of 0 is none.
type Learn struct{ MaxClasses, MinCount int }

// Learns reports whether the feature needs figures from the whole dataset.
func (f *Feature) Learns() bool { return f.Learn != nil || f.Fill != "" || f.Scale != "" }
