package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/shards"
)

const stepsSpec = `
name: events
features: {user: int64, item: int64}
keep: {positive: item > 0, small: item < 100}
dedup: true
steps:
  - group: {by: user, into: events}
  - explode: {of: events, window: {size: 2, stride: 1}}
  - keep: {odd: "events[0].item % 2 == 1"}
`

const stepsInput = `{"user": 1, "item": 1}
{"user": 1, "item": 1}
{"user": 1, "item": 2}
{"user": 1, "item": 3}
{"user": 1, "item": 4}
{"user": 2, "item": 0}
{"user": 2, "item": 5}
`

func wantLines(t *testing.T, got []string, want string) {
	t.Helper()
	if text := strings.Join(got, "\n"); text != strings.TrimSpace(want) {
		t.Errorf("got:\n%s\nwant:%s", text, want)
	}
}

func TestEveryStepOfADatasetIsAccountedFor(t *testing.T) {
	d := build(t, stepsSpec, map[string]string{"train": stepsInput})
	wantLines(t, d.Ledger().Lines(), `
7 records read
1 dropped by the rule "positive"
0 dropped by the rule "small"
1 dropped as duplicates
5 kept
by step:
  keep: 7 records in, 6 out, 1 dropped
  dedup: 6 records in, 5 out, 1 dropped
  group: 5 rows in, 2 records out
  explode: 2 records in, 3 out, 1 gave no piece
  keep: 3 records in, 2 out, 1 dropped by the rule "odd"
`)
	if text := d.Text(); !strings.Contains(text, "\n  group: 5 rows in, 2 records out\n") {
		t.Errorf("the text lacks the steps:\n%s", text)
	}
	page := pageOf(t, d)
	for _, want := range []string{"<li>5 kept</li>", `<th scope="row">explode</th>`, `<i class="out" style="width:42.9%">`, "1 gave no piece"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestRejectsCountWhereTheyHappen(t *testing.T) {
	l := Ledger{Rejected: 6, Rules: []string{"z", "dedup"}, Accounts: shards.Accounts{
		Read: 20, Unmatched: map[string]int64{"movie": 1},
		Steps: []shards.StepAccount{
			{Step: "keep", In: 18, Out: 10, Rejected: 3, Dropped: map[string]int64{"dedup": 1, "z": 4}},
			{Step: "group", In: 10, Out: 2, Rejected: 1, Counts: map[string]int64{"rows_rejected": 4, "rows_cut": 2}},
			{Step: "dedup", In: 2, Out: 1, Dropped: map[string]int64{"dedup": 1}},
			{Step: "pack", In: 1, Out: 1, Counts: map[string]int64{"values": 3, "filling": 1}},
		},
	}}
	wantLines(t, l.Lines(), `
20 records read
5 rejected as bad
4 dropped by the rule "z"
1 dropped by the rule "dedup"
10 kept
1 record found no row in the lookup "movie"
by step:
  keep: 18 records in, 10 out, 3 rejected as bad, 5 dropped
  group: 10 rows in, 2 records out, 2 cut by max_length, 4 in bad groups, 1 rejected as bad
  dedup: 2 records in, 1 out, 1 dropped as duplicates
  pack: 1 row in, 1 record out, 75% full, with 1 value of filling
`)
	want := []funnelRow{
		{Step: "read", In: 20, Out: 18, Details: "2 rejected as bad", OutWidth: 90, RejectedWidth: 10},
		{Step: "keep", In: 18, Out: 10, Details: "3 rejected as bad, 5 dropped", OutWidth: 50, DroppedWidth: 25, RejectedWidth: 15},
	}
	if got := l.funnel(); len(got) != 5 || !slices.Equal(got[:2], want) {
		t.Errorf("the funnel is %+v", got)
	}
}

func TestADatasetFromBeforeStepsAddsUp(t *testing.T) {
	l := Ledger{Rejected: 2, Accounts: shards.Accounts{
		Read: 10, Duplicates: 1, Dropped: map[string]int64{"paid": 3},
		Group: &shards.Reshaped{RowsIn: 5, RecordsOut: 2, RowsRejected: 3},
	}}
	wantLines(t, l.Lines(), `
10 records read
1 rejected as bad
3 dropped by the rule "paid"
1 dropped as duplicates
5 kept
group: 5 rows in, 2 records out, 3 in bad groups
`)
	if rows := l.funnel(); rows != nil {
		t.Errorf("it has the funnel %+v", rows)
	}
}

func TestRecordsThatAreOnlyReadAndWrittenNeedNoLines(t *testing.T) {
	if lines := (Ledger{Rejected: 1, Accounts: shards.Accounts{Read: 3}}).Lines(); lines != nil {
		t.Errorf("got %q", lines)
	}
}
