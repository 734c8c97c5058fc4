package sources

import (
	"bytes"
	"cmp"
	"context"

	"github.com/recordmill/recordmill/internal/archive"
	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/panics"
	"github.com/recordmill/recordmill/internal/sources/internal/blocks"
	"github.com/recordmill/recordmill/internal/sources/internal/csv"
	"github.com/recordmill/recordmill/internal/textenc"
)

// openContent opens the file from its start, decompressed.
func (o *Opened) openContent() (content *peeked, isDirect bool, err error) {
	raw, err := o.openAt(0, -1)
	if err != nil {
		return nil, false, err
	}
	o.closers = append(o.closers, raw.Close)
	content, size := &peeked{rest: raw}, headSize
	if !o.piece.IsPipe {
		size = int(min(headSize, o.piece.Size+1))
	}
	if err := content.peek(size); err != nil {
		return nil, false, err
	}
	inner, err := decompressed(content, o.Format == formatTFRecord || holdsZlibRecords(content.head))
	if inner == nil || err != nil {
		return content, !o.piece.IsPipe && o.piece.Access == archive.Anywhere, err
	}
	o.closers = append(o.closers, inner.Close)
	content = &peeked{rest: inner}
	return content, false, content.peek(headSize)
}

// decodeText turns o.text into UTF-8. A byte-order mark stays where the bytes are otherwise unchanged.
func (o *Opened) decodeText() error {
	found := textenc.Detect(o.text.head, o.text.whole, o.settings.Input.Encoding)
	if found.Guess != "" {
		o.Guesses = append(o.Guesses, found.Guess+"; input.encoding decides this")
	}
	if found.IsUTF8() {
		o.markLength = found.MarkLength
		return nil
	}
	o.text, o.isDirect = &peeked{rest: found.NewReader(o.text.from(found.MarkLength))}, false
	return o.text.peek(headSize)
}

func (o *Opened) setFormat(name string) {
	o.Format, o.format = name, findFormat(func(f format) bool { return f.name == name })
}

// probe tells what kind of file this is. Every piece of a file does so alike, from the file's start.
func (o *Opened) probe() (err error) {
	stated := o.settings.Input.Format
	if o.piece.Partition != nil {
		o.Format, o.format = stated, format{content: rawContent, open: openPartition}
		return nil
	}
	o.setFormat(cmp.Or(stated, formatByName(o.piece.Path)))
	if o.format.content == rawContent {
		return nil
	}
	if o.text, o.isDirect, err = o.openContent(); err != nil {
		return err
	}
	byMagic := findFormat(func(f format) bool { return f.hasMagic != nil && f.hasMagic(o.text.head) })
	o.setFormat(cmp.Or(stated, byMagic.name, o.Format))
	if o.format.content == binaryContent {
		return nil
	}
	raw := o.text.head
	if err := cmp.Or(refuseContainer(raw), o.decodeText()); err != nil {
		return err
	}
	if o.Format != formatText {
		if err := refuseOtherContent(raw, o.head()); err != nil {
			return err
		}
	}
	if stated == "" {
		o.setFormat(textFormat(o.Format, o.head(), o.text.whole, o.settings))
	}
	if in := &o.settings.Input; in.Records != "" && o.Format == formatJSONL || in.Orient != "" {
		o.setFormat(formatJSON)
	}
	if o.format.settle == nil {
		return nil
	}
	return o.format.settle(o)
}

// head returns the start of the text, past any byte-order mark.
func (o *Opened) head() []byte { return o.text.head[o.markLength:] }

func settleTable(usual byte) func(*Opened) error {
	return func(o *Opened) error { return o.detectDialect(usual) }
}

func (o *Opened) detectDialect(usual byte) (err error) {
	in := &o.settings.Input
	settings := csv.Settings{
		Usual: usual, Delimiter: in.Delimiter, Decimal: in.Decimal, NoQuotes: in.NoQuotes, Spaced: in.SkipInitialSpace, Nulls: in.NullValues,
		Columns: in.Columns, NoHeader: o.settings.NoHeader, IsField: o.settings.IsField,
	}
	for _, split := range in.Splits {
		if split.Name == o.piece.Split && split.Columns != nil {
			settings.Columns = split.Columns
		}
	}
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

// findCuts returns the offsets between a file's pieces of about a size.
func findCuts(ctx context.Context, file File, size int64, settings *Settings) (cuts []int64, _ error) {
	o := &Opened{ctx: ctx, piece: Whole(file), settings: withoutProgress(settings)}
	err := panics.Catch(func() (err error) {
		if err = o.probe(); err == nil && o.isDirect && o.format.cut != nil {
			cuts, err = o.format.cut(o, size)
		}
		return err
	})
	return cuts, Explain(file, cmp.Or(err, o.Close()))
}

func cutEvenlyIf(canCut func(head []byte) bool) func(*Opened, int64) ([]int64, error) {
	return func(o *Opened, size int64) ([]int64, error) {
		if !canCut(o.head()) {
			return nil, nil
		}
		return cutEvenly(o, size)
	}
}

func cutEvenly(o *Opened, size int64) (cuts []int64, _ error) {
	pieces := (o.piece.Size + size - 1) / size
	for each, offset := (o.piece.Size+pieces-1)/pieces, int64(0); offset+each < o.piece.Size; offset += each {
		cuts = append(cuts, offset+each)
	}
	return cuts, nil
}
