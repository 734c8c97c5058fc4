package annotated

import (
	"fmt"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// YOLO has a line for each object: its class, and the centre and size of its box as shares of the image.
func YOLO(text []byte, tape *values.Tape) error {
	tape.Key("objects")
	tape.BeginList()
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n") {
		numbers := strings.Fields(line)
		if len(numbers) == 0 {
			continue
		} else if len(numbers) > 6 {
			return fmt.Errorf("line %d has %d values, as YOLO's polygons, poses and turned boxes do; the format yolo reads only plain boxes", i+1, len(numbers))
		} else if len(numbers) != 5 {
			return fmt.Errorf("line %d: want a class and the four numbers of a box, got %s: %s", i+1, display.Count(len(numbers), "value"), display.Excerpt(line))
		}
		tape.BeginObject()
		tape.Key("class")
		number(tape, numbers[0])
		tape.Key("bbox")
		tape.BeginList()
		for _, side := range numbers[1:] {
			number(tape, side)
		}
		tape.End()
		tape.End()
	}
	tape.End()
	return nil
}
