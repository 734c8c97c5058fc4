package sources

import (
	"bytes"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/sources/internal/csv"
	"github.com/recordmill/recordmill/internal/sources/internal/xlsx"
)

func settleTable(usual byte) func(*Opened) error {
	return func(o *Opened) error { return o.detectDialect(usual) }
}

func openWorkbook(o *Opened, options feed.Options) (feed.Reader, error) {
	file, _, err := binaryInput{o}.RandomAccess()
	if err != nil {
		return nil, err
	}
	r, err := xlsx.Open(file, o.settings.Input.Sheet, o.tableSettings(','), options)
	if err != nil {
		return nil, err
	}
	o.Guesses = r.Guesses
	return r, nil
}

func (o *Opened) tableSettings(usual byte) csv.Settings {
	in := &o.settings.Input
	settings := csv.Settings{
		Usual: usual, Delimiter: in.Delimiter, Decimal: in.Decimal, NoQuotes: in.NoQuotes, Spaced: in.SkipInitialSpace, Nulls: in.NullValues,
		Columns: in.Columns, NoHeader: o.settings.NoHeader, IsField: o.settings.IsField, IsStatedCSV: in.Format == formatCSV,
	}
	for _, split := range in.Splits {
		if split.Name == o.piece.Split && split.Columns != nil {
			settings.Columns = split.Columns
		}
	}
	return settings
}

func (o *Opened) detectDialect(usual byte) (err error) {
	in, settings := &o.settings.Input, o.tableSettings(usual)
	o.Backslashes = in.BackslashEscapes || settings.IsField == nil && csv.HasBackslashEscapes(o.head(), o.text.whole)
	if o.Backslashes {
		o.text, o.markLength, o.isDirect = &peeked{rest: csv.UnescapeBackslashes(o.text.from(o.markLength))}, 0, false
		if err := o.text.peek(headSize); err != nil {
			return err
		}
	}
	if len(in.Delimiter) > 1 {
		settings.Delimiter, settings.Joined = string(rune(csv.UnitSeparator)), in.Delimiter
		o.text, o.markLength, o.isDirect = &peeked{rest: csv.JoinSeparators(o.text.from(o.markLength), in.Delimiter, in.NoQuotes)}, 0, false
		if err := o.text.peek(headSize); err != nil {
			return err
		}
	}
	// Rows of thousands of columns need a longer look.
	for !o.text.whole && len(o.text.head) < feed.LargeSize && bytes.Count(o.head(), []byte{blocks.LineEnd(o.head())}) < 4 {
		if err := o.text.peek(2 * len(o.text.head)); err != nil {
			return err
		}
	}
	if o.dialect, err = csv.Detect(o.head(), o.text.whole, settings); err == nil {
		o.Guesses, o.NoQuotes = append(o.Guesses, o.dialect.Guesses...), o.dialect.NoQuotes
	}
	return err
}
