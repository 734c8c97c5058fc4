package ffmpeg

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// mostPixels bounds those of a frame. 8K has half as many.
const mostPixels = 64_000_000

// A Selection says which frames are wanted. What is 0 sets no bound.
type Selection struct {
	// FPS, if set, drops or repeats frames to give so many a second.
	FPS float64
	// Start and End are in seconds. A frame at the start is taken, and one at the end is not.
	Start, End float64
	Most       int
}

// tolerance lets a time that has been rounded, even to a float32, still mean its frame.
const tolerance = 0.001

// DecodeFrames visits those of a file's first video, upright and as rows of RGB.
func (p *Program) DecodeFrames(ctx context.Context, in Input, s Selection, visit func(pixels []byte, height, width int) error) error {
	seconds := func(v float64) string { return strconv.FormatFloat(v, 'f', 6, 64) }
	var before []string
	if s.Start > tolerance {
		before = append(before, "-ss", seconds(s.Start-tolerance))
	}
	// The option -to would count from the first frame that it finds. No frame after the end may be picked by fps, nor repeated up to.
	trim := "null"
	if s.End > 0 {
		trim = "trim=end=" + seconds(s.End-max(s.Start, tolerance))
	}
	filters := trim
	if s.FPS > 0 {
		filters += ",fps=" + strconv.FormatFloat(s.FPS, 'f', -1, 64) + "," + trim
	}
	// The frames are numbered anew, since ffmpeg would complain of two that round to one time at the video's usual rate.
	filters += ",settb=1,setpts=N"
	after := strings.Fields("-map 0:V:0 -fps_mode passthrough -enc_time_base 1:1 -sws_flags bicubic+accurate_rnd+bitexact+full_chroma_int -vf " + filters)
	if s.Most > 0 {
		after = append(after, "-frames:v", strconv.Itoa(s.Most))
	}
	after = append(after, strings.Fields("-threads 1 -pix_fmt rgb24 -c:v ppm -f image2pipe")...)
	return p.run(ctx, in, before, after, func(r *bufio.Reader) error {
		var pixels []byte
		for {
			var width, height int
			if _, err := r.Peek(1); err == io.EOF {
				return nil
			} else if _, err := fmt.Fscanf(r, "P6\n%d %d\n255\n", &width, &height); err != nil || min(width, height) < 1 || width > mostPixels/height {
				return fmt.Errorf("ffmpeg has given no frame: %w", cmp.Or(err, errors.ErrUnsupported))
			}
			pixels = slices.Grow(pixels[:0], 3*width*height)[:3*width*height]
			if _, err := io.ReadFull(r, pixels); err != nil {
				return err
			} else if err := visit(pixels, height, width); err != nil {
				return err
			}
		}
	})
}
