package main

import (
	"context"
	"flag"
	"strings"

	"github.com/recordmill/recordmill/pipeline/internal/report"
)

var diffCommand = command{
	name: "diff", arguments: "DIR [DIR] [FLAGS]", summary: "compare two datasets or sets of bare files, or two splits of one",
	examples: []string{"recordmill diff out/reviews/1.0.0 out/reviews/1.1.0 --html=changes.html", "recordmill diff out/reviews/1.0.0 --splits=train,test"},
	define: func(flags *flag.FlagSet, c *console) func(context.Context, []string) error {
		o := &reportFlags{console: c}
		flags.BoolVar(&o.json, "json", false, "print one JSON object")
		flags.StringVar(&o.page, "html", "", "also write a report with overlaid histograms to this `file`")
		splits := flags.String("splits", "", "compare only these splits, as in `train,test`; one name stands for both sides")
		return func(ctx context.Context, dirs []string) error {
			comparison, err := compare(ctx, o, dirs, strings.Split(*splits, ","))
			return o.show(ctx, comparison, err)
		}
	},
}

func compare(ctx context.Context, o *reportFlags, dirs, splits []string) (*report.Comparison, error) {
	if len(dirs) == 0 || len(dirs) > 2 || len(splits) > 2 || len(dirs)+len(splits) < 3 {
		return nil, usageError("give two datasets' folders, or one and two of its splits, as in --splits=train,test")
	}
	var sides [2]report.Side
	for i := range sides {
		dataset, err := o.read(ctx, dirs[i%len(dirs)])
		if err != nil {
			return nil, err
		}
		split := splits[i%len(splits)]
		if err := checkSplit(dirs[i%len(dirs)], dataset.Splits, split); err != nil {
			return nil, err
		}
		sides[i] = dataset.Side(split)
	}
	return report.Compare(sides[0], sides[1]), nil
}
