package schema

import (
	"encoding/json"
	"fmt"
)

// A Step is one entry of a spec's list of steps.
type Step struct {
	// Kind is the step's key in YAML, such as "group".
	Kind string
	// Settings is what that kind takes, such as a *Group.
	Settings any
	// At says where its keys stand in the spec's file.
	At Positions `json:"-"`
}

// UnmarshalJSON leaves the settings as JSON, since only the step's own package knows their type.
func (s *Step) UnmarshalJSON(data []byte) error {
	var raw struct {
		Kind     string
		Settings json.RawMessage
	}
	err := json.Unmarshal(data, &raw)
	*s = Step{Kind: raw.Kind, Settings: raw.Settings}
	return err
}

// SettingsOf returns a step's settings in the type that its kind takes.
func SettingsOf[T any](step Step) (settings T, err error) {
	switch given := step.Settings.(type) {
	case T:
		return given, nil
	case json.RawMessage:
		err = json.Unmarshal(given, &settings)
		return settings, err
	}
	return settings, fmt.Errorf("its settings must be a %T, not a %T", settings, step.Settings)
}

// An Expression is written in CEL, with the spec's features as its names.
type Expression struct {
	Text string
	// at holds the place of each character in the spec's file.
	at []Position
}

// Position returns where the character with the given index stands in the spec's file.
func (e Expression) Position(index int) Position {
	if len(e.at) == 0 {
		return Position{}
	}
	return e.at[min(max(index, 0), len(e.at)-1)]
}

// A Rule is a named condition.
type Rule struct {
	Name string
	Expression
}

// A Partition deals records to splits in one of three ways.
type Partition struct {
	// Weights go by a hash of the fields in By, or of the whole Example.
	By      []string
	Weights map[string]float64
	// Stratify names a feature whose classes each get the shares of the Weights.
	Stratify string
	// Rules are named for splits. A record goes to the first that holds.
	Rules []Rule
	// From names the feature whose value is the split's name.
	From string
}

// Dedup keeps one of the records that agree in the features By or, without any, in all that is stored.
type Dedup struct {
	By []string
	// Near names a text. Records then count as equal if they agree in By, and the sets of NGram words in a
	// row of their texts have a Jaccard similarity of Threshold or more. Those are 5 and 0.8 unless set.
	Near      string  `json:",omitempty"`
	NGram     int     `json:",omitempty"`
	Threshold float64 `json:",omitempty"`
}

// A Group makes one record of the rows that agree in the features By. Their other features become sequences in Into.
type Group struct {
	By      []string
	OrderBy string
	Into    string
	Window  Window
	Length  Length
	RLDS    bool
	// MaxGap is the largest step in OrderBy within one group: a number or, for a timestamp, a duration such as "30m".
	MaxGap string
	// Once names features that stay outside the sequence, and must be equal in all its rows.
	Once []string
	// First and Last name new bools in the sequence, which mark those rows of the group.
	First, Last string
	// Within is "append" to let a key that an earlier append had begin another group.
	Within string
}

// A Window makes a record of every Size elements of a sequence, starting each Stride elements. The zero value does not.
type Window struct {
	Size, Stride int
	// MinSize, if set, allows one last window that is shorter.
	MinSize int
	// Prefixes puts the shorter windows that begin with the first element before the others, in place of that last one.
	Prefixes bool
}

// Pack joins the records' sequences into rows of one Length.
type Pack struct {
	Length int
	// Whole never cuts a record.
	Whole bool
	// Lengths, in place of Length, has one for each feature by name. A mask goes with its feature.
	Lengths map[string]int
	// Fill has, by the name of a feature, the value that fills its short rows, as JSON. That is 0 for any other.
	Fill map[string]string
}
