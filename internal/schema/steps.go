package schema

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

// A Length bounds a sequence. The zero value does not.
type Length struct {
	Max int
	// Truncate is what happens to a longer one: its "end" is cut, which is the default, or its "start", or it is an "error".
	Truncate string
	// Pad, if set, is the value that fills a shorter one, as JSON text.
	Pad string
}

// A Lookup is a table whose rows are joined to the records, as the input field Name.
type Lookup struct {
	Name string
	// Input has the table's files as its one split.
	Input Input
	// By names the record's feature or field, and Key the table's column if that has another name.
	By, Key string
	// Many makes the field a list of all the rows with the key.
	Many bool
}

// Dedup keeps one of the records that agree in the features By or, without any, in all that is stored.
type Dedup struct{ By []string }

// Learn makes a label's classes from the data. A limit of 0 is none.
type Learn struct{ MaxClasses, MinCount int }

// A Group makes one record of the rows that agree in the features By. Their other features become sequences in Into.
type Group struct {
	By      []string
	OrderBy string
	Into    string
	Window  Window
	Length  Length
	RLDS    bool
}

// A Window makes a record of every Size rows of a group, starting each Stride rows. The zero value does not.
type Window struct{ Size, Stride int }

// Pack joins the records' sequences into rows of one Length.
type Pack struct {
	Length int
	// Whole never cuts a record.
	Whole bool
}

// A Tokenizer says how a feature of the type tokens is made from text.
type Tokenizer struct {
	// Path is a tokenizer.json, a SentencePiece model, a folder that holds one, or hf://NAME[@REVISION].
	Path string
	// NoSpecialTokens leaves out those that the tokenizer itself adds.
	NoSpecialTokens bool
	// BOS and EOS each add a token, given as JSON: its text or its id.
	BOS, EOS string
	// SpecialAsText keeps a special token's text inside the data as plain text.
	SpecialAsText bool
	// Chat renders a list of messages with the tokenizer's template. Tools names a JSON feature with the tools that it is given.
	Chat  bool
	Tools string
}

// Learns reports whether the feature needs figures from the whole dataset.
func (f *Feature) Learns() bool { return f.Learn != nil || f.Fill != "" || f.Scale != "" }
