package sources

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"github.com/recordmill/recordmill/internal/feed"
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
	inner, err := decompress(content, o.Format == formatTFRecord || holdsZlibRecords(content.head))
	if inner == nil || err != nil {
		return content, !o.piece.IsPipe, err
	}
	o.closers = append(o.closers, inner.Close)
	content = &peeked{rest: inner}
	return content, false, content.peek(headSize)
}

// asText decodes content to UTF-8. A byte-order mark stays where the bytes are otherwise unchanged.
func (o *Opened) asText(content *peeked) (text *peeked, markLength int, encoding string, err error) {
	encoding, markLength = textenc.Detect(content.head, content.whole, o.settings.Input.Encoding)
	if encoding == textenc.UTF8 {
		return content, markLength, encoding, nil
	}
	if encoding == textenc.LikelyWindows1252 {
		o.Guesses = append(o.Guesses, "not UTF-8, so read as Windows-1252; input.encoding decides this")
	} else if markLength == 0 && o.settings.Input.Encoding == "" {
		o.Guesses = append(o.Guesses, "read as "+strings.ToUpper(encoding)+"; input.encoding decides this")
	}
	text = &peeked{rest: textenc.NewReader(content.from(markLength), encoding)}
	return text, 0, encoding, text.peek(headSize)
}

// probe tells what kind of file this is. Every piece of a file does so alike, from the file's start.
func (o *Opened) probe() (err error) {
	stated := o.settings.Input.Format
	if o.Format = cmp.Or(stated, formatByName(o.piece.Path)); o.Format == formatFiles {
		return nil
	}
	if o.text, o.isDirect, err = o.openContent(); err != nil {
		return err
	}
	if stated == "" {
		o.Format = cmp.Or(binaryFormat(o.text.head), o.Format)
	}
	if o.Format == formatParquet || o.Format == formatAvro || o.Format == formatTFRecord {
		return nil
	}
	if err := refuseContainer(o.text.head); err != nil {
		return err
	}
	var encoding string
	if o.text, o.markLength, encoding, err = o.asText(o.text); err != nil {
		return err
	}
	o.isDirect = o.isDirect && encoding == textenc.UTF8
	if stated == "" {
		o.Format = textFormat(o.Format, o.head(), o.text.whole, o.settings)
	}
	if o.Format == formatCSV || o.Format == formatTSV {
		return o.probeTable()
	}
	if o.settings.Input.Records != "" && o.Format == formatJSONL {
		o.Format = formatJSON
	}
	return nil
}

// head returns the start of the text, past any byte-order mark.
func (o *Opened) head() []byte { return o.text.head[o.markLength:] }

func (o *Opened) probeTable() (err error) {
	in := &o.settings.Input
	settings := csv.Settings{
		Usual: ',', Delimiter: in.Delimiter, Decimal: in.Decimal, NoQuotes: in.NoQuotes, Nulls: in.NullValues,
		Columns: in.Columns, NoHeader: o.settings.NoHeader, IsField: o.settings.IsField,
	}
	if o.Format == formatTSV {
		settings.Usual = '\t'
	}
	for _, split := range in.Splits {
		if split.Name == o.piece.Split && split.Columns != nil {
			settings.Columns = split.Columns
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

// canCut reports whether a piece of the file can be read without what comes before it.
func canCut(ctx context.Context, file File, settings *Settings) (bool, error) {
	o := &Opened{ctx: ctx, piece: Whole(file), settings: withoutProgress(settings)}
	err := o.probe()
	byLine := o.Format == formatJSONL || o.Format == formatText || o.NoQuotes
	return o.isDirect && (byLine || o.Format == formatParquet || o.Format == formatAvro), Explain(file, cmp.Or(err, o.Close()))
}
