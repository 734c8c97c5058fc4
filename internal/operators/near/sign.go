package near

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/minhash"
	"github.com/recordmill/recordmill/internal/values"
)

// A signer is one thread's means to sign records.
type signer struct {
	signer *minhash.Signer
	joiner operator.TextJoiner
	hasher batch.KeyHasher
}

// sign gives two zeros for a record that equals no other: one whose text or key is blank.
func (s *signer) sign(texts, key []*batch.Column, record int) (signature []byte, high, low int64) {
	if slices.ContainsFunc(key, func(c *batch.Column) bool { return c.IsBlank(record) }) {
		return nil, 0, 0
	}
	var seed int64
	if len(key) > 0 {
		seed, _ = s.hasher.Hash(nil, key, record)
	}
	signature, identity := s.signer.Sign(s.joiner.Join(texts, record), uint64(seed))
	return signature, int64(identity.Hi), int64(identity.Lo)
}

func (n *near) startSigning(c *operator.Context) (operator.Processor, error) {
	columns := []operator.Column{n.high, n.low, n.signature}
	textColumns, keyColumns := operator.ColumnsOf(n.texts), operator.ColumnsOf(n.by)
	made, s := batch.New(n.out.Leaves(columns)), signer{signer: n.scheme.NewSigner()}
	var texts, key []*batch.Column
	return operator.ProcessorFunc(func(r *operator.Records) error {
		made.Truncate(0)
		texts, key = r.Pick(texts, textColumns), r.Pick(key, keyColumns)
		for record := range r.Len {
			signature, high, low := s.sign(texts, key, record)
			made.Columns[0].AddInt(high)
			made.Columns[1].AddInt(low)
			made.Columns[2].AddText(signature)
		}
		r.Put(columns, made)
		return c.Emit(r)
	}), nil
}

// A payload is what is sorted, and stored, with the identity of a signature:
//
//	size       of the signature, in 2 bytes, little-endian
//	signature  as package minhash has it; none for a text that is compared whole
//	name       members of a JSON object that name the record, if dropped records are listed
type payload []byte

func appendPayload(dst payload, signature []byte) payload {
	return append(binary.LittleEndian.AppendUint16(dst, uint16(len(signature))), signature...)
}

func (p payload) signature() []byte { return p[2:][:binary.LittleEndian.Uint16(p)] }
func (p payload) name() []byte      { return p[2+len(p.signature()):] }

// An excerpter gives the start of a record's text, for dropped.jsonl.
type excerpter struct {
	columns []operator.Column
	texts   []*batch.Column
	joiner  operator.TextJoiner
}

const excerptSize = 400

// append appends a member of a JSON object.
func (e *excerpter) append(dst []byte, r *operator.Records, record int) []byte {
	e.texts = r.Pick(e.texts, e.columns)
	text := values.ViewString(e.joiner.Join(e.texts, record))
	if len(text) > excerptSize {
		text = strings.ToValidUTF8(text[:excerptSize], "") + "…"
	}
	return values.AppendString(append(dst, `"text":`...), values.View(text))
}

// noteDeletions keeps dropped.jsonl from quoting a winner that a rule of deletion may cover.
func (n *near) noteDeletions(p *operator.Preparation) error {
	if p.Former.Deletions != nil {
		p.Notes.Set(n.table("has deletions"), "true")
	}
	return nil
}

func (n *near) startSorting(c *operator.Context) (operator.Processor, error) {
	table, excerpts := c.Table(n.table("records"), recordsLayout), excerpter{columns: operator.ColumnsOf(n.texts)}
	quotesWinners := c.Task.Env.KeepsDropped && c.Notes.Get(n.table("has deletions")) == ""
	var p payload
	return operator.ProcessorFunc(func(r *operator.Records) error {
		low := r.Ints(n.low)
		for record, high := range r.Ints(n.high) {
			if high == 0 && low[record] == 0 {
				continue
			}
			p = appendPayload(p[:0], r.Columns[n.signature].Texts.At(record))
			if c.Task.Env.KeepsDropped {
				p = c.AppendOrigin(p, n.site.In, r, record)
			}
			if quotesWinners {
				p = excerpts.append(append(p, ','), r, record)
			}
			if err := table.AddWithText(p, high, low[record], int64(n.ranker.Of(r, record))); err != nil {
				return err
			}
		}
		return nil
	}), nil
}

func (n *near) findPublished(r *operator.Round) ([]keystore.Source, error) {
	if n.store.Files(r.Earlier) == nil {
		return nil, nil // no record has had a text
	}
	return n.store.Sources(r.Earlier), nil
}

// addPublished adds the records of earlier appends to those that are compared, and to those that are stored again.
func (n *near) addPublished(t *operator.Task, source keystore.Source) (operator.None, error) {
	records, stored := t.Table(n.table("records"), recordsLayout), t.Table(n.store.Table(), n.store.Layout())
	add := func(e keystore.Entry) error {
		ranked := keystore.NewRanked(int64(e.Mark), e.Low)
		return cmp.Or(records.AddWithText(e.Payload, e.High, e.Low, int64(ranked)), n.store.Add(stored, e))
	}
	if source.File.Path != "" {
		return operator.None{}, source.File.Each(t.Ctx, add)
	}
	s, mark := signer{signer: n.scheme.NewSigner()}, byte(n.ranker.Published(operator.SplitID(source.Shard.Split)))
	return operator.None{}, source.EachRecord(t.Ctx, operator.LeavesOf(slices.Concat(n.texts, n.by)), func(b *batch.Batch) error {
		columns := b.Pointers()
		signature, high, low := s.sign(columns[:len(n.texts)], columns[len(n.texts):], 0)
		if high == 0 && low == 0 {
			return nil
		}
		return add(keystore.Entry{High: high, Low: low, Mark: mark, Payload: appendPayload(nil, signature)})
	})
}
