// Command hub serves the datasets in a folder as the Hugging Face Hub would. It prints its address, and ends with its input.
package main

import (
	"fmt"
	"io"
	"os"

	"github.com/recordmill/recordmill/internal/testkit/hubtest"
)

func main() {
	hub := hubtest.Start(os.Args[1])
	defer hub.Close()
	fmt.Println(hub.URL)
	_, _ = io.Copy(io.Discard, os.Stdin) // any end will do
}
