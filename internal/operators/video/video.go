// Package video makes the features of the type video: a sequence of images from a file.
package video

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/ffmpeg"
	"github.com/recordmill/recordmill/internal/rules/picture"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Feature is one of them, with its columns. Start and End may be NoColumn.
type Feature struct {
	Asked                    schema.Feature
	Key                      string
	Frames, File, Start, End operator.Column
}

// Check fails if the frames could not be decoded here.
func (f *Feature) Check(ctx context.Context) error {
	if _, err := ffmpeg.Find(ctx); err != nil {
		return fmt.Errorf("feature %s: %w", display.Quote(f.Key), err)
	}
	return nil
}

// Phase returns its work on records of a schema.
func (f *Feature) Phase(in *operator.Schema) operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		program, err := ffmpeg.Find(c.Task.Ctx)
		p := &processor{Feature: f, context: c, program: program, options: record.PictureOptions(f.Asked.Media)}
		p.out = batch.New(in.Leaves([]operator.Column{f.Frames}))
		return p, err
	}
	reads := operator.NewSet(f.File, f.Start, f.End).List()
	return operator.Phase{In: in, Reads: reads, Makes: []operator.Column{f.Frames}, MayReject: true, Start: start}
}

type processor struct {
	*Feature
	context *operator.Context
	program *ffmpeg.Program
	options picture.Options
	pieces  operator.Pieces
	out     *batch.Batch
	faults  []record.RowFault
}

func (p *processor) Process(r *operator.Records) error { return p.pieces.Each(r, p.fill, p.emit) }

func (p *processor) fill(r *operator.Records) (done int) {
	p.out.Truncate(0)
	p.faults = p.faults[:0]
	column, files := &p.out.Columns[0], r.Columns[p.File]
	for ; done < r.Len && column.Size() < operator.MostMade; done++ {
		if files.Absent[done] || p.context.Err() != nil {
			column.Close(true)
			continue
		}
		p.context.Findings().FFmpeg = p.program.Version
		frames, err := p.decode(r, done)
		if fault, isBad := errors.AsType[*ffmpeg.Fault](err); isBad {
			bad := &record.Error{Feature: p.Key, Kind: "file", Cause: fault.Cause}
			if path := record.VideoInput(files.Texts.At(done)).Path; path != "" {
				bad.Value = display.Quote(path)
			}
			p.faults, frames = append(p.faults, record.RowFault{Row: done, Err: bad}), nil
		} else {
			p.context.Fail(err)
		}
		for _, frame := range frames {
			column.Texts.Add(frame)
		}
		column.Lengths[0].Push(int64(len(frames)))
		column.Close(false)
	}
	return done
}

func (p *processor) emit(r *operator.Records) error {
	for _, fault := range p.faults {
		p.context.Reject(r, fault.Row, fault.Err)
	}
	r.Put([]operator.Column{p.Frames}, p.out)
	r.PutChanges([]operator.Column{p.Frames}, p.out)
	return p.context.Emit(r)
}

func faultOf(format string, args ...any) error {
	return &ffmpeg.Fault{Cause: fmt.Sprintf(format, args...)}
}

// seconds returns a record's value in a column, if it has one.
func seconds(c *batch.Column, row int) (_ float64, ok bool) {
	switch {
	case c == nil || c.Absent[row]:
		return 0, false
	case c.Kind == batch.Int:
		return float64(c.Ints[row]), true
	}
	return c.Floats[row], true
}

func (p *processor) selection(r *operator.Records, row int) (ffmpeg.Selection, error) {
	const latest, shortest = 1e9, 0.002
	start, _ := seconds(r.Columns[p.Start], row)
	end, hasEnd := seconds(r.Columns[p.End], row)
	if !(start >= 0 && start < latest) || hasEnd && !(end >= start+shortest && end < latest) {
		return ffmpeg.Selection{}, faultOf("the start must be 0 or more and the end after it, and they are %v and %v", start, end)
	}
	s := ffmpeg.Selection{FPS: p.Asked.Media.FPS, Start: start, End: end}
	if length := p.Asked.Length; length.Max > 0 && length.Truncate != "start" {
		s.Most = length.Max + 1 // one more shows that there are more
	}
	return s, nil
}

func (p *processor) decode(r *operator.Records, row int) (frames [][]byte, _ error) {
	selection, err := p.selection(r, row)
	if err != nil {
		return nil, err
	}
	ctx, length, size, isCut := p.context.Task.Ctx, p.Asked.Length, 0, false
	err = p.program.DecodeFrames(ctx, record.VideoInput(r.Columns[p.File].Texts.At(row)), selection, func(pixels []byte, height, width int) error {
		if length.Max > 0 && len(frames) == length.Max {
			if isCut = true; length.Truncate != "start" {
				return nil
			}
			size, frames = size-len(frames[0]), frames[1:]
		}
		frame, err := p.options.ConvertPixels(ctx, pixels, height, width, 3)
		if frames, size = append(frames, frame.Data), size+len(frame.Data); err != nil {
			return cmp.Or(ctx.Err(), faultOf("%v", err))
		} else if size > p.context.Task.Env.MaxRecordSize {
			return faultOf("the frames take more than %s; set fps, max_length, resize or store_as: jpeg, or raise --max_record_size", display.Bytes(int64(p.context.Task.Env.MaxRecordSize)))
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(frames) == 0 && selection.End > 0:
		return nil, faultOf("the video gives no frame from %v to %v seconds", selection.Start, selection.End)
	case len(frames) == 0 && selection.FPS > 0:
		return nil, faultOf("from %v seconds on, the video is too short for a frame at fps %v", selection.Start, selection.FPS)
	case len(frames) == 0:
		return nil, faultOf("the video has no frame from %v seconds on", selection.Start)
	case isCut && length.Truncate == "error":
		return nil, faultOf("the video has more than %s", display.Count(length.Max, "frame"))
	case isCut:
		p.out.Changes = append(p.out.Changes, batch.Change{Record: row, Kind: batch.Truncated})
	}
	return frames, nil
}
