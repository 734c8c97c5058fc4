package operator

import (
	"strconv"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// An Origin says how a message names a record. The zero value names its place in its file.
type Origin struct {
	// IsPiece says that the record is only a part of what stands there.
	IsPiece bool
	// Overlaps says that records with the same origin may share elements.
	// IsMixed says that others may too.
	Overlaps, IsMixed bool
	// Noun is set for a record that was made from several, such as "group". Key then has the features that those shared.
	Noun string
	Key  []Field
}

// Columns returns those that naming a record needs.
func (o Origin) Columns(keepsRaw bool) []Column {
	switch {
	case o.Noun != "":
		return append(ColumnsOf(o.Key), Split)
	case keepsRaw && !o.IsPiece:
		return []Column{Place, Raw}
	}
	return []Column{Place}
}

// A Loss is a record that does not go on. It is bad if it has a Fault, and else dropped by the Rule.
type Loss struct {
	Step  int
	Rule  string
	Fault *record.Error
	// Detail has members of a JSON object, for the line of a dropped record.
	Detail []byte
	// Source and Place say where it came from, and Number is as in that column, or -1.
	Source        *Source
	Place, Number int64
	// SourceName is that of the one of input.sources, if the spec has those.
	SourceName string
	// Subject names a record that has no place.
	Subject string
	// Raw returns its input, or else its features. It works only while the loss is being reported.
	Raw func() []byte
}

// Where words the record's place or, if its line is not known yet, its file.
func (l Loss) Where() string {
	switch {
	case l.Subject != "":
		return l.Subject
	case l.Source.IsMidFile && l.Source.Unit == feed.Line:
		return display.Escape(l.Source.File)
	}
	return feed.Place{Unit: l.Source.Unit, N: l.Place}.In(l.Source.File)
}

// describe fills in where a record came from. Input, if it is not nil, gives the text of a record by its Number.
func (s *Schema) describe(loss *Loss, r *Records, record int, splits *SplitNames, input func(int64) []byte) {
	loss.Source, loss.Number = r.Source, -1
	if r.Columns[Number] != nil {
		loss.Number = r.Ints(Number)[record]
	}
	if o := s.Origin; o.Noun != "" {
		loss.Source = &Source{File: "the split " + splits.Of(r.Ints(Split)[record])}
		loss.Subject = "a " + o.Noun
		if o.Key != nil {
			loss.Subject = "the " + o.Noun + " " + display.Excerpt(AppendJSON(nil, o.Key, r, record))
		}
	} else if r.Columns[Place] != nil {
		loss.Place = r.Ints(Place)[record]
	}
	loss.Raw = func() []byte {
		isWhole := s.Origin.Noun == "" && !s.Origin.IsPiece
		if isWhole && r.Columns[Raw] != nil {
			return r.Columns[Raw].Texts.At(record)
		}
		if isWhole && input != nil {
			if text := input(loss.Number); text != nil {
				return text
			}
		}
		return AppendJSON(nil, s.Fields, r, record)
	}
}

// AppendOrigin appends members of a JSON object that name a record of a stash. They need the columns of the schema's Origin.
func (c *Context) AppendOrigin(dst []byte, s *Schema, r *Records, record int) []byte {
	var loss Loss
	if s.describe(&loss, r, record, c.Task.Env.Splits, nil); loss.Subject != "" {
		return values.AppendString(append(dst, `"record":`...), values.View(loss.Subject))
	}
	return feed.Place{Unit: loss.Source.Unit, N: loss.Place}.AppendJSON(dst, loss.Source.File)
}

// AppendJSON appends those of some features that a record still has, for a person to read.
func AppendJSON(dst []byte, fields []Field, r *Records, record int) []byte {
	dst = append(dst, '{')
	separator := ""
	for _, f := range fields {
		if column := f.readable(r); column != nil {
			dst = values.AppendString(append(dst, separator...), values.View(f.Key))
			dst = f.AppendValue(append(dst, ':'), r, record)
			separator = ","
		}
	}
	return append(dst, '}')
}

func (f Field) readable(r *Records) *batch.Column {
	if f.Node.Classes != nil && r.Columns[f.Node.Names] != nil {
		return r.Columns[f.Node.Names]
	}
	return r.Columns[f.Column]
}

// AppendValue appends a record's value as JSON, with labels by name and tokens as text.
func (f Field) AppendValue(dst []byte, r *Records, record int) []byte {
	column := f.readable(r)
	if f.Node.Tokens == nil || column.Absent[record] {
		return column.AppendJSON(dst, record)
	}
	ids := column.Ints[column.Start(record):column.Start(record+1)]
	if f.Node.Tokens.Decode == nil {
		return strconv.AppendQuote(dst, display.Count(len(ids), "token"))
	}
	return values.AppendString(dst, f.Node.Tokens.Decode(ids))
}
