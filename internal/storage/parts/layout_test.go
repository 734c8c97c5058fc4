package parts

import (
	"encoding/json"
	"runtime"
	"testing"
)

// BenchmarkLayOut does what the serial step does with the index of 10 TB in sorted runs, and reports the memory that took.
func BenchmarkLayOut(b *testing.B) {
	const total, runSize, fanIn = 10e12, 32 << 20, 256
	blockSize := LeastBlock(total, MostBlocks)
	for b.Loop() {
		runs := make([]Run, int64(total)/runSize)
		for i := range runs {
			part := Part{Path: NewFolder(b.Context(), "gs://bucket/datasets/name/.1.0.0.work/kept/reading/parts").NewPath()}
			for _, key := range EvenKeys(runSize/blockSize + 1) {
				part.Blocks = append(part.Blocks, Block{Records: blockSize / 1000, Bytes: blockSize, CRC: 1 << 31, FirstKey: key})
			}
			runs[i] = Run{part}
		}
		state, _ := json.Marshal(runs)
		var tasks [][]byte
		for first := 0; first < len(runs); first += fanIn {
			group := runs[first:min(first+fanIn, len(runs))]
			records, _ := Size(group...)
			task, _ := json.Marshal(Cut(group, true, []int64{records}))
			tasks = append(tasks, task)
		}
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		b.ReportMetric(float64(stats.Sys>>20), "MiB")
		runtime.KeepAlive([]any{state, tasks})
	}
}
