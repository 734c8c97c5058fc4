// Randomreads prints the seconds that it takes to read records of an ArrayRecord file in a random order: randomreads FILE COUNT
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/recordmill/recordmill/arrayrecord"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	stored := must(os.Open(os.Args[1]))
	file := must(arrayrecord.Open(stored, must(stored.Stat()).Size()))
	var record []byte
	began := time.Now()
	for range must(strconv.Atoi(os.Args[2])) {
		record = must(file.AppendRecord(record[:0], rand.Int64N(file.Len())))
	}
	fmt.Println(time.Since(began).Seconds())
}
