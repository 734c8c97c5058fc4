package jpeg

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"image"
	gojpeg "image/jpeg"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/rules/picture/plane"
)

// waves returns planes with detail at several scales.
func waves(arena *plane.Arena, height, width, count int) (planes []plane.Plane) {
	for i := range count {
		p := arena.New(divideUp(height, min(i+1, 2)), divideUp(width, min(i+1, 2)))
		for k := range p.Height * p.Width {
			x, y := k%p.Width, k/p.Width
			p.Row(y)[x] = byte(60 + (x*x+3*y*(i+1))%64 + x*y%97)
		}
		planes = append(planes, p)
	}
	return planes
}

func sample(t testing.TB, height, width, count, quality int) []byte {
	data, err := Append(nil, waves(new(plane.Arena), height, width, count), quality)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func distance(p plane.Plane, pix []byte, stride int) (most int) {
	for y := range p.Height {
		for x, v := range p.Row(y) {
			most = max(most, int(v)-int(pix[y*stride+x]), int(pix[y*stride+x])-int(v))
		}
	}
	return most
}

// The interop tests hold all other kinds of file to libjpeg.
func TestGoReadsWhatIsWrittenAsWeDo(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {8, 17}, {33, 15}, {64, 100}} {
		for _, quality := range []int{1, 75, 100} {
			data := sample(t, size[0], size[1], 3, quality)
			theirs, err := gojpeg.Decode(bytes.NewReader(data))
			if err != nil {
				t.Fatal(err)
			}
			ours, model, err := Decode(data, new(plane.Arena), Coarsest{})
			if err != nil || model != YCbCr {
				t.Fatal(model, err)
			}
			m, given := theirs.(*image.YCbCr), waves(new(plane.Arena), size[0], size[1], 3)
			if most := max(distance(ours[0], m.Y, m.YStride), distance(ours[1], m.Cb, m.CStride), distance(ours[2], m.Cr, m.CStride)); most > 1 {
				t.Errorf("at %v and quality %d, Go's pixels are %d away", size, quality, most)
			}
			if most := distance(given[0], m.Y, m.YStride); quality == 100 && most > 1 {
				t.Errorf("at %v, the given pixels are %d away", size, most)
			}
		}
	}
}

func TestAFractionHasTheMeansOfTheWhole(t *testing.T) {
	data := sample(t, 64, 96, 1, 95)
	whole, _, _ := Decode(data, new(plane.Arena), Coarsest{})
	for _, cover := range [][2]int{{2, 2}, {4, 1}, {8, 8}} {
		small, _, err := Decode(data, new(plane.Arena), Coarsest{X: float64(cover[0]), Y: float64(cover[1]) + 0.5})
		across := plane.Box.Taps(plane.Axis{Old: 96, Size: 96 / cover[0], Step: float64(cover[0])})
		down := plane.Box.Taps(plane.Axis{Old: 64, Size: 64 / cover[1], Step: float64(cover[1])})
		want := new(plane.Arena).Resize(whole[0], across, down)
		if err != nil || small[0].Width != want.Width || small[0].Height != want.Height || distance(small[0], want.Pix, want.Stride) > 1 {
			t.Errorf("with %v the plane of %d by %d is not that of the means: %v", cover, small[0].Width, small[0].Height, err)
		}
	}
}

// make test runs this with the assembly and without.
func TestEveryProcessorGivesTheSameBytes(t *testing.T) {
	data := sample(t, 61, 43, 3, 85)
	planes, _, _ := Decode(data, new(plane.Arena), Coarsest{X: 2, Y: 1, Chroma: 1})
	if got := fmt.Sprintf("%08x %08x", crc32.ChecksumIEEE(data), crc32.ChecksumIEEE(planes[0].Row(30))); got != "5119f33b 1a35de22" {
		t.Errorf("the checksums are %s", got)
	}
}

func TestDamageIsNamed(t *testing.T) {
	data := sample(t, 64, 64, 3, 90)
	middle := len(data) - 500
	for want, damaged := range map[string][]byte{
		"cut short":         data[:middle],
		"end early":         slices.Concat(data[:middle], data[len(data)-2:]),
		"make no sense":     slices.Concat(data[:middle], bytes.Repeat([]byte{0xff, 0}, 20), data[middle:]),
		"0x47 out of place": slices.Concat(data[:len(data)-2], []byte{0xff, 0x47}, data[len(data)-2:]),
		"arithmetically":    bytes.Replace(data, []byte{0xff, baselineFrame}, []byte{0xff, 0xc9}, 1),
	} {
		if err := Check(damaged); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if err := Check(slices.Concat(data[:len(data)-2], []byte("left over"), data[len(data)-2:], []byte("more"))); err != nil {
		t.Errorf("stray bytes give %v", err)
	}
}

func FuzzCheckAgreesWithDecode(f *testing.F) {
	f.Add(sample(f, 20, 35, 3, 50))
	f.Add(sample(f, 9, 9, 1, 100))
	progressive, err := os.ReadFile("testdata/progressive.jpg")
	if err != nil || Check(progressive) != nil {
		f.Fatal(err, Check(progressive))
	}
	f.Add(progressive)
	f.Fuzz(func(t *testing.T, data []byte) {
		if header, _ := ReadHeader(data); header.Height*header.Width > 1<<18 {
			return
		}
		arena := plane.NewArena()
		defer arena.Release()
		if _, _, err := Decode(data, arena, Coarsest{X: float64(len(data) % 9), Y: 2, Chroma: 2}); fmt.Sprint(err) != fmt.Sprint(Check(data)) {
			t.Errorf("decoding gives %v, and checking %v", err, Check(data))
		}
	})
}
