// Beam is a pipeline of one's own with Recordmill's transforms in it. It reads
// JSON lines, drops comments, writes a dataset, and lists the lines that did not fit.
//
//	go run ./examples/beam specs/reviews.yaml examples/data/reviews/train.jsonl out/own
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local" // lets textio use local disk
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms"
)

func init() {
	register.Function2x0(dropComment)
	register.Function2x1(describeReject)
	register.Emitter1[string]()
}

func main() {
	flag.Parse()
	beam.Init()
	if flag.NArg() != 3 {
		log.Fatal("usage: beam SPEC GLOB DIR")
	}
	if err := run(context.Background(), flag.Arg(0), flag.Arg(1), flag.Arg(2)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, specPath, input, dir string) error {
	spec, err := specs.Load(ctx, specPath, nil)
	if err != nil {
		return err
	}
	spec.Output.Dir = dir

	p, s := beam.NewPipelineWithRoot()
	lines := beam.ParDo(s, dropComment, textio.Read(s, input))
	examples, rejects, err := transforms.SerializeJSON(s, spec, lines)
	if err != nil {
		return err
	}
	if _, err := transforms.WriteDataset(s, spec, map[string]beam.PCollection{"train": examples}, transforms.WriteOptions{}); err != nil {
		return err
	}
	textio.Write(s, strings.TrimRight(dir, "/")+".rejects.txt", beam.ParDo(s, describeReject, rejects))

	// Name the runner. Beam's default, which beamx.Run takes, is a Prism that opens a port to anyone.
	_, err = beam.Run(ctx, "direct", p)
	return err
}

func dropComment(line string, emit func(string)) {
	if !strings.HasPrefix(line, "#") {
		emit(line)
	}
}

func describeReject(line string, fault serializer.Error) string {
	return fmt.Sprintf("%s\t%s", &fault, line)
}
