package chat

import "github.com/recordmill/recordmill/internal/rules/jinja"

// A run is a stretch of the text that belongs to one message, or to none. Most messages have one.
// Speech is all that comes from the record, but for labels.
//
//	…is it?<|end|>\n<|assistant|>\n<think></think>It is so.<|end|>\n<|user|>\nAnd…
//	       ^        ^                             ^        ^        ^         ^
//	       after    Start                         speech.Start, End End       before
type run struct {
	Span
	turn int32
	// speech reaches from the first to the last in the run. If there is none, it is empty and lies at the end.
	speech Span
	// after and before are the nearest ends of other speech.
	after, before int
	// labelEnd is that of the last label before the speech, or 0.
	labelEnd int
	// isNew says that it has words of its message, or else the name of a call for the first time.
	isNew bool
	// isFramed says that the template was working on the message, so that the run holds the text around its speech too.
	isFramed bool
}

func (r *run) hasSpeech() bool { return r.speech.End > r.speech.Start }

// ownerOf returns the turn that a piece of text belongs to.
func (c *conversation) ownerOf(origin jinja.Origin) int32 {
	f := &c.fields[origin.Field]
	if origin.Field == 0 || c.isAssistant(f.turn) && !f.kind.isWords() && origin.Turn != 0 {
		return origin.Turn
	}
	return f.turn
}

func (c *conversation) isSpeech(origin jinja.Origin) bool {
	return c.fields[origin.Field].kind != kindLabel
}

// findRuns divides the text.
func (r *Renderer) findRuns() {
	c := &r.chat
	r.runs = r.runs[:0]
	start, after := 0, 0
	for _, mark := range r.out.Marks {
		current := r.runFor(c.ownerOf(mark.Origin), start, after)
		current.End = mark.End
		current.isFramed = current.isFramed || mark.Turn == current.turn
		switch f := &c.fields[mark.Field]; {
		case mark.Field == 0:
		case f.kind != kindLabel:
			if !current.hasSpeech() {
				current.speech.Start = start
			}
			current.speech.End, after = mark.End, mark.End
			current.isNew = current.isNew || f.turn == current.turn && (f.kind.isWords() || f.kind == kindCallName && !f.isInRun)
			f.isInRun = f.isInRun || f.turn == current.turn
		case !current.hasSpeech():
			current.labelEnd = mark.End
		}
		start = mark.End
	}
	before := len(r.out.Text)
	for i := len(r.runs) - 1; i >= 0; i-- {
		current := &r.runs[i]
		current.before = before
		if current.hasSpeech() {
			before = current.speech.Start
		} else {
			current.speech = Span{current.End, current.End}
		}
	}
}

// runFor returns the run that the text from an offset on belongs to.
func (r *Renderer) runFor(turn int32, start, after int) *run {
	n := len(r.runs)
	if n > 0 && r.runs[n-1].turn == turn {
		return &r.runs[n-1]
	}
	// Where the template is on no message, or on another, its text between two of a message's values is that message's.
	if n > 1 && r.runs[n-2].turn == turn && !r.runs[n-2].isFramed && !r.runs[n-1].hasSpeech() {
		r.runs = r.runs[:n-1]
		return &r.runs[n-2]
	}
	r.runs = append(r.runs, run{Span: Span{start, start}, turn: turn, after: after})
	return &r.runs[len(r.runs)-1]
}

// findFirstRuns tells each message where its turn starts: at its first words, or else in the longest of its runs.
func (r *Renderer) findFirstRuns() {
	for i := range r.chat.messages {
		r.chat.messages[i].firstRun = nil
	}
	for i := range r.runs {
		next := &r.runs[i]
		if next.turn == 0 {
			continue
		}
		m := r.chat.at(next.turn)
		if first := m.firstRun; first == nil || !first.isNew && (next.isNew || next.End-next.Start > first.End-first.Start) {
			m.firstRun = next
		}
	}
}
