package pairs

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/container"
)

var events = []string{"append", "sync", "delete", "resume"}

// A choice is one value of one of the four dimensions.
type choice struct {
	dimension, name string
	apply           func(*job)
}

func allChoices() (all []choice) {
	for _, o := range operators {
		all = append(all, choice{"operator", o.name, func(j *job) { j.operators = append(j.operators, o) }})
	}
	for _, s := range kindsOfSource {
		all = append(all, choice{"source", "from_" + s.name, func(j *job) { j.source = s }})
	}
	for _, name := range container.Names() {
		all = append(all, choice{"container", "to_" + name, func(j *job) { j.container = name }})
	}
	for _, name := range events {
		all = append(all, choice{"event", name, func(j *job) { j.events = append(j.events, name) }})
	}
	return all
}

func try(t *testing.T, choices ...choice) {
	var names []string
	j := &job{source: jsonLines, container: schema.TFRecord}
	for _, c := range choices {
		c.apply(j)
		names = append(names, c.name)
	}
	t.Run(strings.Join(names, "+"), func(t *testing.T) {
		t.Parallel()
		j.run(t)
	})
}

// Two operators or two events are tried in both orders.
func TestEveryPair(t *testing.T) {
	all := allChoices()
	for i, a := range all {
		for k, b := range all {
			hasOrder := a.dimension == "operator" || a.dimension == "event"
			isPair := a.dimension == b.dimension && hasOrder || a.dimension != b.dimension && i < k
			// Under the race detector each build takes ten times as long.
			if isPair && (!testing.Short() || (i+k)%16 == 0) {
				try(t, a, b)
			}
		}
	}
}

func TestOneOfEachAtOnce(t *testing.T) {
	all, random, count := allChoices(), rand.New(rand.NewPCG(1, 1)), 100
	if testing.Short() {
		count = 5
	}
	for range count {
		var chosen []choice
		for _, dimension := range []string{"operator", "source", "container", "event"} {
			c := all[random.IntN(len(all))]
			for c.dimension != dimension {
				c = all[random.IntN(len(all))]
			}
			chosen = append(chosen, c)
		}
		try(t, chosen...)
	}
}
