package transforms

import (
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/shards"
)

// A Status is how a build ended.
type Status string

// The ways in which a build ends well.
const (
	Built     Status = "built"
	Appended  Status = "appended"
	UpToDate  Status = "up_to_date"
	Submitted Status = "submitted"
	Checked   Status = "checked"
)

// A Result says what a build did. A failed build has one too, with what was counted until then.
type Result struct {
	Status Status
	// Manifest is the dataset as it now stands, if there is one.
	Manifest *shards.Manifest
	// Records, Rejected and BlankRows count this build's input only.
	Records, Rejected, BlankRows int64
	Causes                       []RejectCause
	// Examples are the messages of the first few bad records.
	Examples []string
	// ReusedRanges is how many of the Ranges an earlier, stopped build had finished.
	Ranges, ReusedRanges int
}

// A RejectCause counts the bad records of one kind and feature. The kinds are
// those of serializer.Error, "unreadable" and "rest_of_file".
type RejectCause struct {
	Feature string `json:"feature,omitempty"`
	Kind    string `json:"kind"`
	Count   int64  `json:"count"`
}

// A DataError is a fault in the input itself, which trying again will not mend. Its text names the file, the place and the cause.
type DataError = sources.DataError
