package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Each case has a tiny input, whose records would take more than 1 GiB if one batch held them all.
func TestABatchIsBoundedByWhatItHolds(t *testing.T) {
	const records, size, mostMiB = 1200, 1_000_000, 500
	const lookup = "name: a\ninput: {paths: in.csv, lookups: {t: {paths: table.csv, by: k}}}\n"
	longList := fmt.Sprintf(`[%sk].map(i, "%s")`, strings.Repeat("k, ", 249), strings.Repeat("x", size/250))
	for name, c := range map[string]struct {
		spec string
		want int
	}{
		"a large looked-up value": {lookup + `features: {k: int64, big: {dtype: string, from: [t, big], store: false}}
steps: [features: {n: {dtype: int64, value: size(big)}}]`, size},
		"long lists from an expression": {`name: a
input: {paths: in.csv}
features:
  k: int64
  list: {dtype: string, sequence_rank: 1, store: false, value: '` + longList + `'}
  n: {dtype: int64, value: size(list)}`, 250},
		"long padding in a step": {`name: a
input: {paths: in.csv}
features: {k: int64}
steps:
  - features: {list: {dtype: int64, sequence_rank: 1, value: "[k]", max_length: 125000, pad: 0, store: false}}
  - features: {n: {dtype: int64, value: size(list)}}`, size / 8},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, content := range map[string]string{
				"spec.yaml": c.spec,
				"in.csv":    "k\n" + strings.Repeat("1\n", records),
				"table.csv": "k,big\n1," + strings.Repeat("x", size) + "\n",
			} {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			out := filepath.Join(dir, "out")
			build := exec.CommandContext(t.Context(), "recordmill", "--spec="+filepath.Join(dir, "spec.yaml"), "--output="+out, "--threads=2")
			if output, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			if peak := build.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10; peak > mostMiB {
				t.Errorf("the build takes %d MiB", peak)
			}
			got, err := exec.CommandContext(t.Context(), "recordmill", "cat", out).Output()
			if want := strings.Repeat(fmt.Sprintf(`{"k":1,"n":%d}`+"\n", c.want), records); err != nil || string(got) != want {
				t.Errorf("got %.100q, %v", got, err)
			}
		})
	}
}
