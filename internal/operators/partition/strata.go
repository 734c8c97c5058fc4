package partition

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/spill"
	"github.com/recordmill/recordmill/internal/operators/keystore"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
)

// strata deal keys to splits so that each class gets the shares, over all appends together.
//
// A survey sorts the records by key, and counts each class. A key that an earlier append has dealt keeps its split.
// Any other is dealt with the rarest of its classes, its home. Each class then deals its keys in the order of their hashes.
type strata struct {
	*hashing
	weights weights
	store   keystore.Store
}

// mostClasses bounds the counts that are held in memory.
const mostClasses = 100_000

var (
	// keysLayout has a key, a class and a record's number. An earlier append's key has its split and isPublished instead.
	keysLayout = spill.Ints(3, 1).OfHashes()
	// homesLayout has a key's home, the key, how many of its records are of that class, and one record's class and number.
	homesLayout = spill.Ints(5, 2)
	// countsLayout has a class, a split or undealt, and a count.
	countsLayout = spill.Ints(3, 1)
)

const (
	isPublished = -1
	undealt     = 0
)

// shares counts records by class and then by SplitID.
type shares map[int64]map[int64]int64

func (s shares) add(class, split, count int64) {
	if s[class] == nil {
		s[class] = map[int64]int64{}
	}
	s[class][split] += count
}

func (s shares) total(class int64) (count int64) {
	for _, own := range s[class] {
		count += own
	}
	return count
}

func (p *partition) newStrata(later *operator.Later) *strata {
	return &strata{hashing: p.newHashing(later), weights: newWeights(p.settings.Weights), store: keystore.Store{ID: p.site.ID()}}
}

// name is that of one of the step's tables or notes.
func (s *strata) name(what string) string { return s.site.ID() + " " + what }

func (s *strata) sharesFile() string { return s.site.ID() + "-shares" + filenames.KeysSuffix }

func (s *strata) plan(later *operator.Later) operator.Plan {
	survey := operator.Phase{Name: "SortClasses", IsSurvey: true, Start: s.startSurvey, Then: s.stages(later.Env)}
	survey.Reads = []operator.Column{operator.Split, s.hash, s.field.Column}
	verdicts := operator.Phase{Reads: []operator.Column{operator.Split}, IsCheap: true, Divides: true, Verdicts: s.name("verdicts")}
	verdicts.Start = func(c *operator.Context) (operator.Processor, error) {
		judge := c.NewJudge()
		judge.Apply = func(r *operator.Records, record int, split int64) { r.Ints(operator.Split)[record] = split }
		return judge, nil
	}
	plan := operator.Plan{Phases: []operator.Phase{s.phase(), survey, verdicts}, Prepare: s.prepare}
	if later.Env.Appendable {
		plan.Files = func(ctx context.Context, notes operator.Notes) (map[string][]byte, error) {
			data, err := notes.Read(ctx, s.name("shares"))
			return map[string][]byte{s.sharesFile(): data}, err
		}
	}
	return plan
}

// prepare takes the shares that an earlier dataset has so far.
func (s *strata) prepare(p *operator.Preparation) (err error) {
	data := []byte("{}")
	switch {
	case s.store.IsMissing(p.Earlier) && p.Earlier.Files[s.sharesFile()].Bytes == 0:
		if !s.canRecount(p.Earlier) {
			return &operator.Refusal{Message: display.Escape(p.Earlier.Dir) + ": cannot append: the dataset does not say which split " +
				"stratify gave each key, so one could get into two; build it anew with --append --overwrite"}
		}
		p.Notes.Set(s.name("recounts"), "true")
	case p.Earlier != nil:
		file := keystore.File{Path: storage.Join(p.Earlier.Dir, s.sharesFile()), Sum: p.Earlier.Files[s.sharesFile()]}
		if file.Sum.Bytes == 0 {
			break
		}
		if data, err = file.Read(p.Ctx); err != nil {
			return err
		}
	}
	return p.Notes.Write(p.Ctx, s.name("shares"), data)
}

// recounted returns the fields that tell a record's key and class, or nil if one of those is no feature.
func (s *strata) recounted() []operator.Field {
	fields := slices.Clone(s.example)
	for _, c := range append(slices.Clone(s.columns), s.field.Column) {
		i := slices.IndexFunc(s.site.In.Fields, func(f operator.Field) bool { return f.Column == c })
		if i < 0 {
			return nil
		}
		fields = append(fields, s.site.In.Fields[i])
	}
	return fields
}

// canRecount reports whether the shards of a dataset from before keys were stored show them.
func (s *strata) canRecount(earlier *operator.Earlier) bool {
	return s.recounted() != nil && keystore.AreStored(earlier, s.recounted())
}

// A classifier tells each record's class, and counts them.
type classifier struct {
	hasher batch.KeyHasher
	counts shares
}

func (c *classifier) count(column *batch.Column, record int, split int64) (class int64) {
	class, _ = c.hasher.Hash(nil, []*batch.Column{column}, record)
	c.counts.add(class, split, 1)
	return class
}

func (s *strata) errManyClasses() error {
	return &sources.DataError{Message: fmt.Sprintf("%s: the feature %s has more than %s values; stratify by a class",
		s.site.TitleOf("stratify"), display.Quote(s.field.Key), display.Number(mostClasses))}
}

func (c *classifier) write(table *operator.Table) error {
	for class, bySplit := range c.counts {
		for split, count := range bySplit {
			if err := table.AddInts(class, split, count); err != nil {
				return err
			}
		}
	}
	return nil
}

type surveyor struct {
	*strata
	classifier
	keys, totals *operator.Table
}

func (s *strata) startSurvey(c *operator.Context) (operator.Processor, error) {
	keys, totals := c.Table(s.name("keys"), keysLayout), c.Table(s.name("counts"), countsLayout)
	return &surveyor{s, classifier{counts: shares{}}, keys, totals}, nil
}

func (s *surveyor) Process(r *operator.Records) error {
	numbers, hashes := r.Ints(operator.Number), r.Ints(s.hash)
	for record, split := range r.Ints(operator.Split) {
		if split != operator.Train {
			continue
		}
		class := s.count(r.Columns[s.field.Column], record, undealt)
		if err := s.keys.AddInts(hashes[record], class, numbers[record]); err != nil {
			return err
		}
	}
	if len(s.counts) > mostClasses {
		return s.errManyClasses()
	}
	return nil
}

func (s *surveyor) Close() error { return s.write(s.totals) }

func (s *strata) earlierKeys(r *operator.Round) (sources []keystore.Source, _ error) {
	for _, source := range s.store.Sources(r.Earlier) {
		isDealt := r.Notes.Get(s.name("recounts")) != "" && slices.Contains(s.weights.names, source.Shard.Split)
		if source.File.Path != "" || isDealt {
			sources = append(sources, source)
		}
	}
	return sources, nil
}

func (s *strata) addEarlierKeys(t *operator.Task, source keystore.Source) (operator.None, error) {
	keys := t.Table(s.name("keys"), keysLayout)
	if source.File.Path != "" {
		return operator.None{}, source.File.Each(t.Ctx, func(e keystore.Entry) error { return keys.AddInts(e.High, e.Low, isPublished) })
	}
	fields, split := s.recounted(), operator.SplitID(source.Shard.Split)
	columns, r := operator.ColumnsOf(fields), operator.NewRecords(s.out.Columns())
	hasher, classes := s.newHasher(), classifier{counts: shares{}}
	err := source.EachRecord(t.Ctx, operator.LeavesOf(fields), func(b *batch.Batch) error {
		r.Reset(columns, b)
		classes.count(r.Columns[s.field.Column], 0, split)
		return keys.AddInts(int64(hasher.hashesOf(r)[0]), split, isPublished)
	})
	return operator.None{}, cmp.Or(err, classes.write(t.Table(s.name("counts"), countsLayout)))
}
