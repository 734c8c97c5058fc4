package picture

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"image"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/rules/picture/plane"
)

func noise(t testing.TB, o Options, height, width, channels int) Result {
	pixels := make([]byte, height*width*channels)
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels)
	result, err := o.ConvertPixels(t.Context(), pixels, height, width, channels)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// The interop tests compare with Pillow. This holds every processor to the same pixels.
func TestResizingGivesTheSamePixelsAnywhere(t *testing.T) {
	decoded, _, err := image.Decode(bytes.NewReader(noise(t, Options{Height: 17, Width: 50, Crops: true}, 61, 43, 3).Data))
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprintf("%08x", crc32.ChecksumIEEE(decoded.(*image.RGBA).Pix)); got != "1e619997" {
		t.Errorf("the pixels have the checksum %s", got)
	}
}

func TestAnyOptionsGiveAnImageThatNeedsNoChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	side := func() int { return 1 + random.IntN(1<<random.IntN(6)) }
	for range 500 {
		given := noise(t, Options{Format: []string{"png", "jpeg"}[random.IntN(2)]}, side(), side(), []int{1, 3, 4}[random.IntN(3)])
		o := []Options{{}, {Shorter: side()}, {Longer: side()}, {Height: side(), Width: side(), Crops: random.IntN(2) == 0}}[random.IntN(4)]
		o.Turns, o.Channels, given.Head.Orientation = true, []int{0, 1, 3, 4}[random.IntN(4)], random.IntN(9)
		result, err := o.Convert(t.Context(), given.Data, given.Head)
		if err != nil {
			t.Fatal(err)
		}
		if head, err := imagehead.Read(result.Data); err != nil || head != result.Head || o.Changes(head) {
			t.Fatalf("%+v on %+v gives %+v, and says %+v: %v", o, given.Head, head, result.Head, err)
		}
	}
}

func TestTooManyPixelsAreRefusedBeforeDecoding(t *testing.T) {
	for o, head := range map[Options]imagehead.Head{{Shorter: 8}: {Height: 1 << 30, Width: 1 << 30}, {Shorter: 4000}: {Height: 1, Width: 4000}} {
		if _, err := o.Convert(t.Context(), nil, head); err == nil || !strings.Contains(err.Error(), "100,000,000 pixels") {
			t.Errorf("%+v: %v", head, err)
		}
	}
}

func BenchmarkResize(b *testing.B) {
	for b.Loop() {
		arena := plane.NewArena()
		r := raster{arena: arena, planes: []plane.Plane{arena.New(768, 1024)}, height: 768, width: 1024}
		r.resize(Geometry{height: 256, width: 341}, false)
		arena.Release()
	}
}
