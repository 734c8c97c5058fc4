// Plaingo is the benchmark's plain Go peer: encoding/json or encoding/csv, and proto.Marshal, on all cores.
//
// It answers each line "WORKLOAD tab INPUT tab FOLDER" with the seconds that it took.
package main

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/tfexample"
	"github.com/recordmill/recordmill/tfrecord"
)

const blockSize = 256 << 10

func main() {
	debug.SetGCPercent(800) // the live heap is tiny, so the default would collect all the time
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		request, began := strings.Split(requests.Text(), "\t"), time.Now()
		if err := convert(request[0], request[1], request[2]); err != nil {
			log.Fatal(err)
		}
		fmt.Println(time.Since(began).Seconds())
	}
}

func convert(workload, path, folder string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var source io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if source, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	lines := bufio.NewReader(source)
	if workload == "clicks" {
		if _, err := lines.ReadBytes('\n'); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU() + 1)
	for k := 0; err == nil; k++ {
		var block []byte
		block, err = readBlock(lines)
		if len(block) > 0 {
			shard := filepath.Join(folder, fmt.Sprintf("part-%05d", k))
			group.Go(func() error { return writeShard(shard, decoders[workload], block) })
		}
	}
	if failure := group.Wait(); err == io.EOF {
		return failure
	}
	return err
}

// readBlock returns whole lines, and io.EOF with the last of them.
func readBlock(lines *bufio.Reader) ([]byte, error) {
	block := make([]byte, blockSize, blockSize+blockSize/8)
	n, err := io.ReadFull(lines, block)
	if err != nil && err != io.ErrUnexpectedEOF {
		return nil, err
	}
	rest, err := lines.ReadBytes('\n')
	return append(block[:n], rest...), err
}

func writeShard(path string, decode decoder, block []byte) error {
	shard := make([]byte, 0, len(block))
	var payload []byte
	err := decode(block, func(f features) (err error) {
		example := &tfexample.Example{Features: &tfexample.Features{Feature: f}}
		payload, err = proto.MarshalOptions{}.MarshalAppend(payload[:0], example)
		shard = tfrecord.Append(shard, payload)
		return err
	})
	if err != nil {
		return err
	}
	return os.WriteFile(path, shard, 0o644)
}
