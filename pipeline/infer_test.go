package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
)

// These scripts have files that are no text, and so cannot stand in testdata.

func TestInferTakesDoublesForFloat32(t *testing.T) {
	header := fmt.Sprintf("%-117s\n", "{'descr': '<f8', 'fortran_order': False, 'shape': (1,), }")
	file := append([]byte("\x93NUMPY\x01\x00\x76\x00"), header...)
	file = binary.LittleEndian.AppendUint64(file, math.Float64bits(1767225630.5))
	runWithFile(t, "x.npy", file, `
exits 0 infer $FILE
stdout 'value: float32  # .*\{dtype: float64, encoding: bytes\}'
cp stdout s.yaml
exits 0 --spec=s.yaml --output=d
`)
}

func TestInferAsksForTheEncoding(t *testing.T) {
	for name, text := range map[string]string{"a.csv": "name,n\nDvo\xf8\xe1k,1\n", "a.jsonl": "{\"name\": \"Dvo\xf8\xe1k\"}\n"} {
		runWithFile(t, name, []byte(text), `
exits 1 infer $FILE
stderr '--encoding='
exits 0 infer $FILE --encoding=windows-1250
cp stdout s.yaml
exits 0 --spec=s.yaml --output=d
exits 0 cat d
stdout 'Dvořák'
`)
	}
}

func runWithFile(t *testing.T, name string, content []byte, script string) {
	dir := t.TempDir()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	writeScript(t, dir, name, "env FILE='"+path+"'\n"+script)
	runScripts(t, dir)
}
