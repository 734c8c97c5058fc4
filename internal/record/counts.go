package record

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/stats"
	"github.com/recordmill/recordmill/specs"
)

// counts adds up the records that were kept.
type counts struct {
	splits  []*splitCounts
	changes map[*column]*[changeKinds]int64
}

type splitCounts struct {
	records int64
	leaves  []leafCounts
	// shortRows holds the notes of flat rows, until there are enough to count by column.
	shortRows []uint32
}

type leafCounts struct {
	present       int64
	ints          stats.Ints
	floats        stats.Floats
	nan, infinite int64
	lengths       []stats.Ints
	labels        map[int64]int64
}

// Keep counts the record just converted, as one of the split with the given number.
func (c *Converter) Keep(split int) {
	for split >= len(c.counts.splits) {
		c.counts.splits = append(c.counts.splits, &splitCounts{leaves: make([]leafCounts, c.stored)})
	}
	total, gather := c.counts.splits[split], !c.spec.Output.NoStatistics
	total.records++
	leaves := c.writer.stored
	if c.lastFlat != nil {
		leaves, total.shortRows = c.lastFlat.viaLeaf, append(total.shortRows, c.lastFlat.notes...)
		if len(total.shortRows) >= max(4<<10, 8*c.stored) {
			total.countShortRows(c.writer.features)
		}
	}
	for _, l := range leaves {
		if l.absent {
			continue
		}
		counts, t := &total.leaves[l.first], &l.tally
		if t.irregular {
			counts.nan, counts.infinite = counts.nan+int64(t.nan), counts.infinite+int64(t.infinite)
			c.counts.addChanges(l)
		}
		if !gather {
			continue
		}
		counts.present++
		if t.count > 0 && l.width == 0 {
			counts.ints.Add(t.count, t.least, t.most, t.sum)
		} else if t.count > 0 {
			counts.floats.Add(t.count, t.lowest, t.highest, t.sum)
		}
		if len(l.lengths)+len(l.extents) > 0 {
			counts.addLengths(l)
		}
		if l.class == label {
			counts.addLabels(l)
		}
	}
}

// KeepStored is Keep for a record that this program has made before, which must fit it.
func (c *Converter) KeepStored(example []byte, split int) error {
	if c.own == nil {
		c.own = c.NewDecoder()
	}
	c.beginRecord()
	for i, cursor := range c.own.cursors {
		cursor.counted = &c.columns[i]
		if cursor.isEncoded {
			cursor.counted.beginTensor()
		}
	}
	if err := c.own.Check(example); err != nil {
		return err
	}
	for _, cursor := range c.own.cursors {
		l := cursor.counted
		l.absent = !cursor.present
		if len(cursor.block) == len(l.extents) && (cursor.count() > 0 || l.end == 1) {
			copy(l.extents, cursor.block)
		}
	}
	c.Keep(split)
	return nil
}

func (c *splitCounts) countShortRows(columns []entry) {
	for i := 0; i < len(columns) && len(c.shortRows) > 0; i++ {
		l := columns[i].column
		counts := &c.leaves[l.first]
		present := counts.ints.AddColumn(c.shortRows[i:], len(columns))
		counts.present, l.seen = counts.present+present, l.seen || present > 0
	}
	c.shortRows = c.shortRows[:0]
}

func (c *counts) addChanges(l *column) {
	if c.changes == nil {
		c.changes = map[*column]*[changeKinds]int64{}
	}
	if c.changes[l] == nil {
		c.changes[l] = new([changeKinds]int64)
	}
	for kind, count := range l.tally.changes {
		c.changes[l][kind] += int64(count)
	}
}

func (c *leafCounts) addLengths(l *column) {
	if c.lengths == nil {
		c.lengths = make([]stats.Ints, len(l.Shape))
	}
	add := func(depth int, length int64) {
		if l.Shape[depth] == specs.Unknown && length != specs.Unknown {
			c.lengths[depth].Add(1, length, length, float64(length))
		}
	}
	for depth, lengths := range l.lengths {
		if len(lengths) == 0 || l.Shape[depth] != specs.Unknown {
			continue
		}
		count, least, most, sum := int64(0), int64(math.MaxInt64), int64(0), int64(0)
		for length := range varints(lengths) {
			count, least, most, sum = count+1, min(least, length), max(most, length), sum+length
		}
		c.lengths[depth].Add(count, least, most, float64(sum))
	}
	if l.encoder == nil {
		for i, extent := range l.extents {
			add(l.SequenceRank+i, int64(extent))
		}
		return
	}
	i := 0
	for length := range varints(l.encoder.shapes) {
		add(l.SequenceRank+i%len(l.extents), length)
		i++
	}
}

func (c *leafCounts) addLabels(l *column) {
	if c.labels == nil {
		c.labels = map[int64]int64{}
	}
	for index := range varints(l.values) {
		c.labels[index]++
	}
}

// TakeFindings returns what the kept records have shown since the last call. Splits names the splits by number.
func (c *Converter) TakeFindings(splits []string) stats.Findings {
	found := stats.Findings{Unused: slices.Sorted(maps.Keys(c.unused)), Changes: map[string]stats.Changes{}}
	found.Statistics.Splits = map[string]*stats.Split{}
	for number, total := range c.counts.splits {
		total.countShortRows(c.writer.features)
		if total.records == 0 || c.spec.Output.NoStatistics {
			continue
		}
		split := &stats.Split{Records: total.records, Features: make(map[string]*stats.Feature, c.stored)}
		for i, l := range c.writer.stored {
			split.Features[l.Key] = total.leaves[i].feature(l)
		}
		found.Statistics.Splits[splits[number]] = split
	}
	for l, changes := range c.counts.changes {
		found.Changes[l.Key] = stats.Changes{Overflowed: changes[overflowed], LostDigits: changes[lostDigits], Clipped: changes[clipped]}
	}
	found.Unseen = map[string]string{}
	for _, l := range c.writer.stored {
		if !l.seen {
			found.Unseen[l.Key] = l.inputName()
		}
		l.seen = false
	}
	c.counts = counts{}
	return found
}

func (c *leafCounts) feature(l *column) *stats.Feature {
	f := &stats.Feature{Present: c.present, NaN: c.nan, Infinite: c.infinite}
	switch {
	case l.width != 0:
		f.Values = c.floats.Numbers(l.width)
	case l.DType.IsBytes():
		f.Bytes = c.ints.Numbers(false)
	default:
		f.Values = c.ints.Numbers(l.flip != 0)
	}
	for i := 0; i < len(c.lengths) && specs.CountUnknown(l.Shape[i:]) > 0; i++ {
		f.Lengths = append(f.Lengths, c.lengths[i].Numbers(false))
	}
	if c.labels != nil {
		f.Labels = make(map[string]int64, len(c.labels))
	}
	for index, count := range c.labels {
		if index >= 0 && l.feature.Names != nil {
			f.Labels[l.feature.Names[index]] += count
		} else {
			f.Labels[strconv.FormatInt(index, 10)] += count
		}
	}
	return f
}
