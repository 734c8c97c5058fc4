package shards

// A Refusal is the error of a build that may not write where it was told to.
// The same build will be refused again until the folder or the options change.
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return r.Message }
