package features

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/rules/tokenizer"
	"github.com/recordmill/recordmill/internal/rules/tokenizer/chat"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A tokenizing is one feature of tokens.
type tokenizing struct {
	asked schema.Feature
	key   string
	// columns has that of the ids, and then those of their masks.
	columns     []operator.Column
	text, tools operator.Column

	// What follows is set once the tokenizer is loaded.
	shared   operator.Tokens
	model    *tokenizer.Tokenizer
	template *chat.Template
	// before and after stand around the text's own ids.
	before, after []int64
	pad           int64
	// encoders outlive their tasks, since each has a cache of words.
	encoders sync.Pool
}

func (s *step) checkTools() {
	for _, t := range s.tokens {
		name := t.asked.Tokenizer.Tools
		if name == "" {
			continue
		}
		if i := s.leafNamed(name); i >= 0 && s.leaves[i].Feature.Type == schema.JSON && len(s.leaves[i].Shape) == 0 {
			t.tools = s.columns[i]
		} else {
			s.note(t.problem("tools", errors.New("tools must name a feature of the type json")))
		}
	}
}

func (t *tokenizing) problem(key string, err error) error {
	return schema.Problems{{Position: t.asked.Position(key), Message: "feature " + display.Quote(t.key) + ": " + err.Error()}}
}

func (t *tokenizing) phase(s *step) operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		m := &tokenMaker{tokenizing: t, context: c, out: batch.New(s.asMade.Leaves(t.columns))}
		if m.encoder, _ = t.encoders.Get().(*tokenizer.Encoder); m.encoder == nil {
			m.encoder = t.model.NewEncoder(t.asked.Tokenizer.SpecialAsText)
		}
		return m, nil
	}
	reads := slices.DeleteFunc([]operator.Column{t.text, t.tools}, func(c operator.Column) bool { return c == operator.NoColumn })
	return operator.Phase{In: s.asMade, Reads: reads, Makes: t.columns, MayReject: true, Start: start}
}

// A tokenMaker is one thread's means to make a feature's tokens.
type tokenMaker struct {
	*tokenizing
	context  *operator.Context
	encoder  *tokenizer.Encoder
	renderer *chat.Renderer
	pieces   operator.Pieces
	out      *batch.Batch
	faults   []record.RowFault
	// trained marks the ids of a chat that the loss covers.
	trained []int64
}

func (m *tokenMaker) Process(r *operator.Records) error { return m.pieces.Each(r, m.fill, m.emit) }

func (m *tokenMaker) Close() error {
	m.encoders.Put(m.encoder)
	return nil
}

func (m *tokenMaker) fill(r *operator.Records) int {
	m.out.Truncate(0)
	m.faults = m.faults[:0]
	for row, isAbsent := range r.Columns[m.text].Absent {
		if !isAbsent {
			if err := m.add(r, row); err != nil {
				m.out.Truncate(row)
				m.faults = append(m.faults, record.RowFault{Row: row, Err: &record.Error{Feature: m.key, Kind: "tokens", Cause: err.Error()}})
				isAbsent = true
			}
		}
		for i := range m.out.Columns {
			column := &m.out.Columns[i]
			if !isAbsent {
				column.Lengths[0].Push(int64(len(column.Ints) - column.Start(row)))
			}
			column.Close(isAbsent)
		}
		if m.out.Len++; m.out.Columns[0].Size() >= operator.MostMade/4 {
			break
		}
	}
	return m.out.Len
}

func (m *tokenMaker) emit(r *operator.Records) error {
	r.Put(m.columns, m.out)
	r.PutChanges(m.columns, m.out)
	for _, fault := range m.faults {
		m.context.Reject(r, fault.Row, fault.Err)
	}
	return m.context.Emit(r)
}

var (
	errSpecialInText = errors.New("the text holds that of a special token; set special_in_text to text or token, for what it is to be")
	errSpecialInChat = errors.New("a message holds the text of a special token; set special_in_text: token if it is to be that token")
)

// appendOwn appends the ids of a record's own text.
func (m *tokenMaker) appendOwn(ids []int64, r *operator.Records, row int) (_ []int64, err error) {
	text, special, refusal := r.Columns[m.text].Texts.At(row), 0, errSpecialInText
	switch {
	case !utf8.Valid(text):
		return nil, errors.New("the text is not UTF-8")
	case m.template != nil:
		var tools []byte
		if m.tools != operator.NoColumn {
			tools = r.Columns[m.tools].Texts.At(row)
		}
		refusal = errSpecialInChat
		ids, special, err = m.appendChat(ids, text, tools)
	default:
		ids, special, err = m.encoder.Append(ids, text)
	}
	if settings := m.asked.Tokenizer; err == nil && special > 0 && !settings.SpecialAsToken && !settings.SpecialAsText {
		return nil, refusal
	}
	return ids, err
}

// add leaves the record open.
func (m *tokenMaker) add(r *operator.Records, row int) error {
	limit, column := m.asked.Length, &m.out.Columns[0]
	start := len(column.Ints) + len(m.before)
	ids, err := m.appendOwn(append(column.Ints, m.before...), r, row)
	if err != nil {
		return err
	}
	if cut := len(m.before) + len(ids) - start + len(m.after) - limit.Max; limit.Max > 0 && cut > 0 {
		m.out.Changes = append(m.out.Changes, batch.Change{Record: row, Kind: batch.Truncated, Values: cut})
		switch limit.Truncate {
		case "error":
			return fmt.Errorf("want at most %s, got %d", display.Count(limit.Max, "token"), limit.Max+cut)
		case "start":
			copy(ids[start:], ids[start+cut:])
			m.trained = m.trained[min(cut, len(m.trained)):]
		}
		ids = ids[:len(ids)-cut]
	}
	own, filling := len(ids)-start, 0
	if length := len(m.before) + own + len(m.after); limit.Pad != "" {
		filling = limit.Max - length
		mask := &m.out.Columns[1]
		mask.Ints = appendTimes(appendTimes(mask.Ints, 1, length), 0, filling)
	}
	column.Ints = appendTimes(append(ids, m.after...), m.pad, filling)
	if m.template != nil {
		mask := &m.out.Columns[len(m.out.Columns)-1]
		mask.Ints = append(appendTimes(mask.Ints, 0, len(m.before)), m.trained[:own]...)
		mask.Ints = appendTimes(mask.Ints, 0, len(m.after)+filling)
	}
	return nil
}

func appendTimes(list []int64, value int64, times int) []int64 {
	for range times {
		list = append(list, value)
	}
	return list
}

// appendChat also sets trained. A token that lies partly in one of the assistant's turns counts as in it.
func (m *tokenMaker) appendChat(ids []int64, messages, tools []byte) (_ []int64, special int, err error) {
	if m.renderer == nil {
		m.renderer = m.template.NewRenderer()
	}
	rendered, err := m.renderer.Render(chat.Input{Messages: messages, Tools: tools})
	if err != nil {
		return nil, 0, err
	}
	start := len(ids)
	if ids, _, err = m.encoder.Append(ids, rendered.Text); err != nil {
		return nil, 0, err
	}
	m.trained = appendTimes(m.trained[:0], 0, len(ids)-start)
	var prefix []int64
	// tokensBefore counts those that end at an offset or before it, and reports whether one reaches across it.
	tokensBefore := func(offset int) (count int, isAcross bool) {
		prefix, _, _ = m.encoder.Append(prefix[:0], rendered.Text[:offset]) // the whole text has been encoded
		for count < min(len(prefix), len(m.trained)) && prefix[count] == ids[start+count] {
			count++
		}
		// What follows may have the last few bytes cut in another way.
		rest, same := m.model.Decode(prefix[count:]), count
		for ; count < len(m.trained) && bytes.HasPrefix(rest, m.model.Decode(ids[start+same:start+count+1])); count++ {
		}
		return count, len(m.model.Decode(ids[start+same:start+count])) < len(rest)
	}
	for _, turn := range rendered.Trained {
		first, _ := tokensBefore(turn.Start)
		end, isAcross := tokensBefore(turn.End)
		if isAcross {
			end = min(end+1, len(m.trained))
		}
		for i := first; i < end; i++ {
			m.trained[i] = 1
		}
	}
	if rendered.HasSpecialText {
		special = 1
	}
	return ids, special, nil
}
