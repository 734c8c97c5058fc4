package mix

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A class is the records of train that have one value.
type class struct {
	ID   int64
	Name string
	// Size is that of all its records. Each is used so many times Whole, and once more if its ticket is below EndTicket.
	Size, Whole int64
	EndTicket   uint64
	// While that ticket is sought, it is in this Slice, after records of at most the size Rest.
	HasRest bool  `json:",omitempty"`
	Slice   int   `json:",omitempty"`
	Rest    int64 `json:",omitempty"`
}

func (c *class) uses(ticket uint64) int64 {
	if ticket < c.EndTicket {
		return c.Whole + 1
	}
	return c.Whole
}

func (m *mix) loadClasses(ctx context.Context, notes operator.Notes) (classes []*class, err error) {
	data, err := notes.Read(ctx, m.table("classes"))
	if err == nil {
		err = json.Unmarshal(data, &classes)
	}
	return classes, err
}

func (m *mix) fail(format string, args ...any) error {
	return &sources.DataError{Message: m.site.Title() + ": " + fmt.Sprintf(format, args...)}
}

// describe words a class and what it has.
func (m *mix) describe(c *class) string {
	if m.settings.Size.Text == "" {
		return display.Quote(c.Name) + " has " + display.Count(c.Size, "record") + " in train"
	}
	return display.Quote(c.Name) + " has a size of " + display.Number(c.Size) + " in train"
}

// fractions returns each class's share of the whole. It takes a weight for the decimal that was written.
func (m *mix) fractions(classes []*class) ([]*big.Rat, error) {
	fractions, sum := make([]*big.Rat, len(classes)), new(big.Rat)
	for i, c := range classes {
		weight, isGiven := m.settings.Weights[c.Name]
		if m.settings.Weights == nil {
			weight = 1
		} else if !isGiven {
			return nil, m.fail("%s, and no weight; give it one, or 0 to leave it out", m.describe(c))
		}
		fractions[i], _ = new(big.Rat).SetString(strconv.FormatFloat(weight, 'g', -1, 64))
		sum.Add(sum, fractions[i])
	}
	for _, fraction := range fractions {
		fraction.Quo(fraction, sum)
	}
	return fractions, nil
}

// total returns the size of the result. A sample cannot be expected to reach the one that is asked for.
func (m *mix) total(classes []*class, fractions []*big.Rat, isSample bool) (int64, error) {
	var scarcest *class
	most := new(big.Int)
	for i, c := range classes {
		if fractions[i].Sign() == 0 {
			continue
		}
		own := new(big.Rat).SetInt64(c.Size)
		own.Quo(own.Mul(own, big.NewRat(int64(m.settings.MaxRepeats), 1)), fractions[i])
		if whole := floor(own); scarcest == nil || whole.Cmp(most) < 0 {
			scarcest, most = c, whole
		}
	}
	asked := m.settings.Total
	switch {
	case scarcest == nil:
		return 0, nil
	case scarcest.Size == 0:
		var names []string
		for _, c := range classes {
			if c.Size > 0 {
				names = append(names, c.Name)
			}
		}
		return 0, m.fail("%s, so it cannot have its share%s", m.describe(scarcest), display.Suggest(scarcest.Name, names))
	case asked > 0 && big.NewInt(asked).Cmp(most) <= 0:
		return asked, nil
	case asked > 0 && !isSample:
		return 0, m.fail("a total of %s cannot be reached: %s, which with max_repeats: %d is enough for a total of %s; "+
			"lower total or its weight, or raise max_repeats",
			display.Number(asked), m.describe(scarcest), m.settings.MaxRepeats, display.Number(most.Int64()))
	case !most.IsInt64():
		return 0, m.fail("the result would be vast; give a total")
	}
	return most.Int64(), nil
}

func floor(r *big.Rat) *big.Int { return new(big.Int).Quo(r.Num(), r.Denom()) }

// findShares sets how much of each class is used. The shares are whole numbers that add up to the total.
func (m *mix) findShares(classes []*class, isSample bool) error {
	fractions, err := m.fractions(classes)
	if err != nil {
		return err
	}
	total, err := m.total(classes, fractions, isSample)
	if err != nil {
		return err
	}
	shares, remainders, left := make([]int64, len(classes)), make([]*big.Rat, len(classes)), total
	for i, fraction := range fractions {
		exact := new(big.Rat).Mul(fraction, big.NewRat(total, 1))
		shares[i] = floor(exact).Int64()
		remainders[i] = exact.Sub(exact, big.NewRat(shares[i], 1))
		left -= shares[i]
	}
	order := batch.Numbers(len(classes))
	slices.SortStableFunc(order, func(a, b int) int { return remainders[b].Cmp(remainders[a]) })
	for _, i := range order[:left] {
		shares[i]++
	}
	for i, c := range classes {
		if c.Size > 0 {
			c.Whole, c.Rest = shares[i]/c.Size, shares[i]%c.Size
			c.HasRest = c.Rest > 0
		}
	}
	return nil
}
