package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	stdlog "log"
	"log/slog"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/schema"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow"  // registers the runner
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/flink"     // registers the runner
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal" // registers the runner

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/transforms"
)

// isWorker reports whether a runner started this process to do a job's work.
func isWorker(args []string) bool {
	return slices.Contains(args, "--worker=true") || slices.Contains(args, "--worker")
}

// runWorker does not return.
func runWorker() {
	flag.Parse()
	beam.Init()
}

var runnerNames = map[string]string{
	"direct": "direct", "prism": "prism", "flink": "flink", "dataflow": "dataflow", "universal": "universal", "portable": "universal",
}

// runnerFlags are Beam's flags, and ours about it.
type runnerFlags struct {
	name    string
	verbose bool
}

func (r *runnerFlags) define(flags *flag.FlagSet) {
	flags.StringVar(&r.name, "runner", "direct", "the Beam runner's `name`: direct, prism, flink, dataflow or universal (default direct)")
	flags.BoolVar(&r.verbose, "verbose", false, "show Beam's log")
	flag.VisitAll(func(f *flag.Flag) {
		if flags.Lookup(f.Name) == nil {
			flags.Var(beamFlag{f}, f.Name, f.Usage)
		}
	})
}

// beamFlag sets a flag where Beam looks for it, so that it also counts as given there.
type beamFlag struct{ flag *flag.Flag }

func (f beamFlag) String() string        { return "" }
func (f beamFlag) Set(text string) error { return flag.Set(f.flag.Name, text) }

func (f beamFlag) IsBoolFlag() bool {
	value, ok := f.flag.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

func beamValue(name string) string { return flag.Lookup(name).Value.String() }

// apply checks the runner's flags against the spec, and starts Beam.
func (r *runnerFlags) apply(spec *schema.Spec, options *transforms.Options, c *console) error {
	runner, known := runnerNames[strings.TrimSuffix(strings.ToLower(r.name), "runner")]
	isDataflow, isDryRun := runner == "dataflow", beamValue("dry_run") == "true"
	if isDryRun && options.Sync {
		// What a sync would do is the same on every runner.
		runner, isDataflow = "direct", false
		options.DryRun, isDryRun = true, false
	}
	options.Runner, options.Detached = runner, *jobopts.Async || isDryRun || beamValue("template_location") != ""
	switch {
	case !known:
		return usageError("unknown runner " + display.Quote(r.name) + "; want direct, prism, flink, dataflow or universal")
	case !isDataflow && (isDryRun || beamValue("template_location") != ""):
		return usageError("--template_location is only for Dataflow, and --dry_run for that and --sync; to try a build without writing, use recordmill check")
	case runner == "prism" && *jobopts.Endpoint == "":
		return usageError("--runner=prism needs --endpoint, the address of a Prism that is running: " +
			"the one that Beam would start listens on every network interface, and runs commands for anyone")
	case options.Detached && (runner == "direct" || jobopts.IsLoopback()):
		return usageError("--async needs a runner whose workers outlive this process")
	case (runner == "flink" || runner == "universal") && *jobopts.Endpoint == "":
		return usageError("--runner=" + runner + " needs --endpoint, the address of Beam's job server")
	case isDataflow && (beamValue("project") == "" || beamValue("region") == "" || beamValue("staging_location") == ""):
		return usageError("--runner=dataflow needs --project, --region and --staging_location")
	case isDataflow && !strings.HasPrefix(beamValue("staging_location"), "gs://"):
		return usageError("--staging_location must begin with gs://")
	}
	if isDataflow {
		options.Runner = patientDataflow
	}
	if runner == "prism" {
		options.Runner = "universal" // Prism is a job server like any other, so this program need not link it
	}
	if path := localPath(spec); path != "" && (isDataflow || options.Detached) {
		return usageError("the workers cannot see the local path " + display.Escape(path) + "; use a bucket")
	}
	if err := reach(runner, spec, options.Detached); err != nil {
		return err
	}
	if *jobopts.WorkerBinary == "" && runtime.GOOS == "linux" && runtime.GOARCH == "amd64" && runner != "direct" {
		// Otherwise Beam would compile a worker, which takes a Go toolchain and the source.
		self, err := os.Executable()
		*jobopts.WorkerBinary = self
		if err != nil {
			return err
		}
	}
	beam.Init()
	r.routeLogs(c, isDryRun)
	return nil
}

// reach finds what is missing now. Beam would wait two minutes in silence for a job
// server and create a mistyped staging bucket, and a detached job would fail unseen.
func reach(runner string, spec *schema.Spec, isDetached bool) error {
	var folders []string
	if isDetached {
		folders = append(folders, spec.Output.Dir)
	}
	if runner == "dataflow" {
		folders = append(folders, beamValue("staging_location"))
	} else if runner != "direct" && *jobopts.Endpoint != "" {
		connection, err := net.DialTimeout("tcp", *jobopts.Endpoint, 20*time.Second)
		if err != nil {
			return errors.New(display.Escape("cannot reach the job server at " + *jobopts.Endpoint + ": " + err.Error()))
		}
		_ = connection.Close() // nothing was sent
	}
	for _, folder := range folders {
		if err := checkPaths(folder); err != nil {
			return err
		}
		if err := storage.Reach(context.Background(), folder); err != nil {
			return err
		}
	}
	return nil
}

// localPath returns a local path that the build uses, if there is one.
func localPath(spec *schema.Spec) string {
	paths := []string{spec.Output.Dir}
	for _, own := range spec.BySource() {
		paths = append(paths, inputPaths(own)...)
	}
	return cmp.Or(slices.DeleteFunc(paths, storage.IsBucket)...)
}

func inputPaths(spec *schema.Spec) (paths []string) {
	for _, split := range spec.Input.Splits {
		for _, path := range split.Paths {
			paths = append(paths, storage.Resolve(cmp.Or(spec.Input.Base, spec.Dir), path))
		}
	}
	for _, lookup := range spec.Input.Lookups {
		for _, path := range lookup.Input.Splits[0].Paths {
			paths = append(paths, storage.Resolve(spec.Dir, path))
		}
	}
	for _, leaf := range spec.Leaves() {
		paths = append(paths, leaf.Feature.Root)
	}
	return paths
}

// routeLogs silences Beam and its runners, unless they were asked for. It must follow beam.Init, which sets the loggers too.
func (r *runnerFlags) routeLogs(c *console, isDryRun bool) {
	if !r.verbose {
		slog.SetDefault(slog.New(slog.DiscardHandler))
		stdlog.SetOutput(io.Discard)
	}
	log.SetLogger(beamLogger(func(message string) {
		if strings.HasPrefix(message, nameTakenMessage) {
			isNameTaken.Store(true)
		}
		if r.verbose || isDryRun || !c.quiet && strings.HasPrefix(message, "Console: ") {
			c.note(message)
		}
	}))
}

// explain points to the runner's log where a failure is the runner's own.
func (r *runnerFlags) explain(err error) error {
	if errors.Is(err, transforms.ErrRunner) && !r.verbose {
		return fmt.Errorf("%w\n--verbose shows the runner's log", err)
	}
	return err
}

type beamLogger func(message string)

func (l beamLogger) Log(_ context.Context, _ log.Severity, _ int, message string) {
	l(message)
}
