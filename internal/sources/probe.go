package sources

import (
	"cmp"
	"fmt"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/storage/container"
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
	found := textenc.Of(o.text.head, o.settings.Input.Encoding)
	if found.IsUTF8() {
		o.markLength = found.MarkLength
		return nil
	}
	o.isDecoded = true
	o.text, o.isDirect = &peeked{rest: found.NewReader(o.text.from(found.MarkLength))}, false
	return o.text.peek(headSize)
}

func (o *Opened) setFormat(name string) {
	o.Format, o.format = name, findFormat(func(f format) bool { return f.name == name })
}

// probe tells what kind of file this is. Every piece of a file does so alike, from the file's start.
func (o *Opened) probe() error {
	if o.piece.Partition != nil {
		o.Format, o.format = o.settings.Input.Format, format{content: rawContent, open: openPartition}
		return nil
	}
	if o.settings.Input.Python != "" {
		o.Format, o.format = formatPython, format{content: rawContent, isTyped: true, open: openPython}
		return nil
	}
	if c := container.OfShard(storage.Base(o.piece.Path)); o.piece.IsInDataset && !c.HoldsExamples() {
		o.Format, o.format = c.Name, format{content: rawContent, open: openShard}
		return nil
	}
	if o.piece.SuffixLength > 0 {
		o.Format, o.format = formatWebDataset, format{content: rawContent, open: openLooseSample}
		return nil
	}
	if o.settings.Input.PerFile {
		o.Format, o.format = formatArrays, format{content: rawContent, isTyped: true, open: openArrayFile}
		return nil
	}
	if err := o.chooseFormat(); err != nil {
		return err
	}
	if o.settings.Input.Sheet != "" && o.Format != formatWorkbook {
		return fmt.Errorf("the key sheet is for a workbook, but the file is read as %s; remove it", o.Format)
	}
	if key := jsonKey(&o.settings.Input); key != "" && o.Format != formatJSON {
		return fmt.Errorf("%s is for JSON, but the file is read as %s; remove the key", key, o.Format)
	}
	if o.format.settle == nil {
		return nil
	}
	return o.format.settle(o)
}

// jsonKey returns the key of the input that only JSON can follow, if it has one.
func jsonKey(in *schema.Input) string {
	switch {
	case in.Records != "":
		return "input.records"
	case in.Orient != "":
		return "input.orient"
	}
	return ""
}

// chooseFormat also opens o.text, unless the format does not look at the content.
func (o *Opened) chooseFormat() (err error) {
	stated := o.settings.Input.Format
	if o.piece.Table.Dir != "" {
		stated = formatParquet
	}
	o.setFormat(cmp.Or(stated, formatByName(o.piece.Path)))
	if o.format.content == rawContent {
		return nil
	}
	if o.text, o.isDirect, err = o.openContent(); err != nil {
		return err
	}
	o.setFormat(cmp.Or(stated, formatByMagic(o.text.head), o.Format))
	if o.format.content == binaryContent {
		return nil
	}
	return o.chooseTextFormat()
}

func (o *Opened) chooseTextFormat() error {
	in, raw := &o.settings.Input, o.text.head
	if err := cmp.Or(refuseBinary(raw), o.decodeText()); err != nil {
		return err
	}
	if o.Format != formatText {
		if err := refuseOtherContent(raw, o.head()); err != nil {
			return err
		}
	}
	if err := refuseWideText(raw, in.Encoding); err != nil {
		return err
	}
	isNamedTable := o.Format == formatCSV || o.Format == formatTSV
	if in.Format == "" {
		o.setFormat(textFormat(o.Format, o.head(), o.text.whole, o.settings))
	}
	if in.Records != "" && o.Format == formatJSONL || in.Orient != "" && !isNamedTable {
		o.setFormat(formatJSON)
	}
	return nil
}

// head returns the start of the text, past any byte-order mark.
func (o *Opened) head() []byte { return o.text.head[o.markLength:] }
