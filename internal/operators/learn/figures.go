package learn

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Learned is the content of learned.json.
type Learned struct {
	// Features is by the key that each had when it was learned.
	Features map[string]Figures `json:"features"`
}

// Figures are what was learned of one feature: a label's names, or else the moments of its finite numbers and its buckets' bounds.
type Figures struct {
	Names []string `json:"names,omitempty"`
	*Moments
	Bounds []number `json:"bounds,omitempty"`
	// By names the feature that it is scaled by. Keys has the moments for each value of that whose numbers varied.
	By   string              `json:"by,omitempty"`
	Keys map[string]*Moments `json:"keys,omitempty"`
}

// Moments describe some numbers. Std is that of the population.
type Moments struct {
	Count int64   `json:"count"`
	Mean  float64 `json:"mean"`
	Std   float64 `json:"std"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	// MeanRounding is by how many Std the true mean exceeds Mean, unless that is negligible.
	// It matters for numbers that differ only in their last digits.
	MeanRounding float64 `json:"mean_rounding,omitempty"`
}

const (
	// negligible is far below what a float32 shows of a scaled number.
	negligible = 0x1p-32
	// leastStd still has 32 bits.
	leastStd = 0x1p-1043
)

// All steps share two notes: what they have learned so far, and whether that came from a dataset.
const (
	figuresNote = "learned"
	givenNote   = "learned is given"
)

// GivenSetting is the name under which a manifest has the hash of the figures of --learned.
const GivenSetting = "--learned"

func readFigures(ctx context.Context, notes operator.Notes) (Learned, error) {
	all := Learned{map[string]Figures{}}
	data, err := notes.Read(ctx, figuresNote)
	if data != nil && err == nil {
		err = json.Unmarshal(data, &all)
	}
	return all, err
}

// addFigures adds to those of the steps before, and returns all as JSON.
func (l *learn) addFigures(ctx context.Context, notes operator.Notes, more map[string]Figures) ([]byte, error) {
	all, err := readFigures(ctx, notes)
	if err != nil {
		return nil, err
	}
	maps.Copy(all.Features, more)
	data, err := json.Marshal(all)
	if err != nil {
		return nil, err
	}
	if err := notes.Write(ctx, figuresNote, data); err != nil {
		return nil, err
	}
	l.loading.Lock()
	defer l.loading.Unlock()
	l.loaded[notes.Get(figuresNote)] = l.newApplied(all)
	return data, nil
}

func files(ctx context.Context, notes operator.Notes) (map[string][]byte, error) {
	data, err := notes.Read(ctx, figuresNote)
	if data == nil || err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, append(data, '\n'), "", " ")
	return map[string][]byte{filenames.Learned: indented.Bytes()}, err
}

// prepare takes the figures of the dataset that is extended, or of --learned, in place of learning.
func (l *learn) prepare(p *operator.Preparation, env *operator.Env) (err error) {
	var given, own map[string]Figures
	if env.Learned != "" {
		if given, err = l.figuresIn(p.Ctx, env.Learned); err != nil {
			return err
		}
	}
	if own = given; p.Former.Dir != "" {
		if own, err = l.figuresIn(p.Ctx, p.Former.Dir); err != nil {
			return err
		}
	}
	if given != nil && !reflect.DeepEqual(given, own) {
		return &operator.Refusal{Message: display.Escape(p.Former.Dir) + ": --learned has other figures than the dataset"}
	}
	if own == nil {
		return nil
	}
	p.Notes.Set(givenNote, "true")
	data, err := l.addFigures(p.Ctx, p.Notes, own)
	if given != nil {
		p.Hashes[GivenSetting] = fmt.Sprintf("%.16x", sha256.Sum256([]byte("["+string(data)+"]")))
	}
	return err
}

// figuresIn returns those that the step needs of a dataset.
func (l *learn) figuresIn(ctx context.Context, dir string) (map[string]Figures, error) {
	var stored Learned
	err := storage.ReadJSON(ctx, storage.Join(dir, filenames.Learned), &stored)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &operator.Refusal{Message: display.Escape(dir) + " has no " + filenames.Learned + ", so nothing was learned there"}
	} else if err != nil {
		return nil, err
	}
	needed := map[string]Figures{}
	for _, f := range l.features {
		figures := stored.Features[f.key]
		if problem := f.problemWith(figures); problem != "" {
			return nil, &operator.Refusal{Message: display.Escape(dir) + ": " + problem}
		}
		if !f.hasBuckets() {
			figures.Bounds = nil // they would say that the new dataset stores buckets
		}
		needed[f.key] = figures
	}
	return needed, nil
}

func (f *feature) problemWith(figures Figures) string {
	distinct := slices.Compact(slices.Sorted(slices.Values(figures.Names)))
	switch {
	case f.isLabel() && figures.Names == nil, f.needsMoments() && figures.Moments == nil, len(distinct) != len(figures.Names):
		return "nothing was learned there for the feature " + display.Quote(f.read.Key)
	case f.hasBuckets() && (figures.Bounds == nil || !slices.IsSortedFunc(figures.Bounds, number.compare)):
		return "no buckets were learned there for the feature " + display.Quote(f.read.Key)
	case f.hasBuckets() && len(figures.Bounds)+1 != f.asked.Quantiles:
		return fmt.Sprintf("%s has %d quantiles there, and %d here", display.Quote(f.read.Key), len(figures.Bounds)+1, f.asked.Quantiles)
	case figures.By != f.asked.ScaleBy:
		return fmt.Sprintf("%s was learned %s there, and is %s here",
			display.Quote(f.read.Key), byWhat(figures.By), byWhat(f.asked.ScaleBy))
	case f.asked.Unknown != "" && !slices.Contains(figures.Names, f.asked.Unknown):
		return fmt.Sprintf("the classes of %s that were learned there lack %s", display.Quote(f.read.Key), display.Quote(f.asked.Unknown))
	}
	return ""
}

func byWhat(key string) string {
	if key == "" {
		return "by no key"
	}
	return "by " + display.Quote(key)
}
