//go:build flink

package flink

import (
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

func TestTheLauncherShipsPythonToFlink(t *testing.T) {
	const spec = `name: sample
input: {paths: data, python: "read.py:numbers"}
features: {n: int64}
steps:
  - python: {function: "step.py:scale", takes: n, features: {m: int64}}
`
	code := rig.Files{
		"spec.yaml": []byte(spec),
		"read.py":   []byte("def numbers(path):\n  return ({'n': int(line)} for line in open(path))"),
		"step.py":   []byte("import factor\ndef scale(c): return {'m': c['n'] * factor.K}"),
		"factor.py": []byte("K = 3"),
	}
	// In a bucket, the files are nowhere that a worker's Python could import them from.
	code["data/a.txt"], code["data/b.txt"] = []byte("1\n2\n"), []byte("3\n")
	bucket := rig.GCS.NewBucket(t, code)
	rig.Shell{}.Run(t, bucket.Build(startWorkers(t).flags("--allow_python")...)...).Reports("built")
	const want = `{"n":1,"m":3}` + "\n" + `{"n":2,"m":6}` + "\n" + `{"n":3,"m":9}` + "\n"
	if got := (rig.Shell{}).Run(t, "cat", bucket.URL("out")).Succeeds(); got.Stdout != want {
		t.Errorf("got %s", got)
	}
}
