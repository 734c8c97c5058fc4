package sources

import (
	"cmp"

	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/values/textenc"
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
	if err := cmp.Or(refuseBinary(raw), o.decodeText()); err != nil {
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
