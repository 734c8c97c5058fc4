package wire

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// arrayKey is the only one of an object that stands for an array or for bytes. Its value is an Array.
const arrayKey = "\x00"

// An Array is in a frame's data. As JSON it is a list: its kind, its offset, and its dimensions.
type Array struct {
	// Kind is "bytes", a unit of time, or one of NumPy's "u1", "i8", "f4" and "f8".
	Kind  string
	Shape []int
	Data  []byte
}

var sizesByKind = map[string]int{"bytes": 1, "u1": 1, "f4": 4}

var errMalformed = errors.New("a message from Python is malformed")

// A Reader puts the values of frames on tapes. The zero value is ready.
type Reader struct {
	// IsImage, if set, reports whether an image is read from the field at a path.
	IsImage func(path []string) bool

	frame   *Frame
	scanner jsonscan.Scanner
	path    []string
}

// Reset goes to the start of a frame's text.
func (r *Reader) Reset(f *Frame) {
	r.frame, r.path = f, r.path[:0]
	r.scanner.Reset(f.Text)
}

// array reads the value of arrayKey, and the end of its object.
func (r *Reader) array() (a Array, _ error) {
	var token values.Token
	r.scanner.Next(&token)
	offset, size := 0, 1.0
	for i := 0; token.Kind != values.Invalid && r.scanner.Element(i); i++ {
		r.scanner.Next(&token)
		number, _ := strconv.Atoi(values.ViewString(token.Text))
		switch i {
		case 0:
			a.Kind = string(token.Text)
			size = float64(cmp.Or(sizesByKind[a.Kind], 8))
		case 1:
			offset = number
		default:
			a.Shape, size = append(a.Shape, max(number, 0)), size*float64(max(number, 0))
		}
	}
	if _, more := r.scanner.Member(1); more || a.Shape == nil || offset < 0 || float64(offset)+size > float64(len(r.frame.Data)) {
		return a, errMalformed
	}
	a.Data = r.frame.Data[offset:][:int(size)]
	return a, nil
}

// AddValue reads the next one. The tape borrows from the frame.
func (r *Reader) AddValue(tape *values.Tape) (err error) {
	var token values.Token
	switch r.scanner.Next(&token); token.Kind {
	case values.List:
		tape.BeginList()
		for i := 0; err == nil && r.scanner.Element(i); i++ {
			err = r.AddValue(tape)
		}
		tape.End()
	case values.Object:
		err = r.addObject(tape)
	default:
		token.Text = tape.Copy(token.Text)
		tape.Add(token)
	}
	return cmp.Or(err, r.scanner.Err())
}

func (r *Reader) addObject(tape *values.Tape) (err error) {
	key, more := r.scanner.Member(0)
	if more && string(key) == arrayKey {
		a, err := r.array()
		if err == nil {
			r.addArray(tape, a)
		}
		return err
	}
	tape.BeginObject()
	for i := 1; more && err == nil; i++ {
		own := tape.Copy(key)
		tape.KeyBytes(own)
		r.path = append(r.path, values.ViewString(own))
		err = r.AddValue(tape)
		r.path = r.path[:len(r.path)-1]
		key, more = r.scanner.Member(i)
	}
	tape.End()
	return err
}

// ReadColumns takes a frame with a list of columns, each a list or an array of so many rows. Names has their fields.
// The vectors borrow from the frame and the tape.
func (r *Reader) ReadColumns(f *Frame, names []string, vectors []values.Vector, tape *values.Tape) (err error) {
	var token values.Token
	r.Reset(f)
	r.scanner.Next(&token)
	for i := 0; i < len(vectors) && err == nil && r.scanner.Element(i); i++ {
		v := &vectors[i]
		*v = values.Vector{Ints: v.Ints[:0], Floats: v.Floats[:0], Marks: v.Marks[:0], Tape: tape}
		r.path = append(r.path[:0], names[i])
		if r.scanner.Next(&token); token.Kind == values.Object {
			r.scanner.Member(0)
			err = r.fillFromArray(v)
			continue
		}
		for row := 0; err == nil && r.scanner.Element(row); row++ {
			v.Marks = append(v.Marks, tape.Len())
			err = r.AddValue(tape)
		}
	}
	return cmp.Or(err, r.scanner.Err())
}
