package audio

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func tone(rate int, hertz float64) Sound {
	s := Sound{Head: Head{rate, 1}}
	for i := range rate / 10 {
		s.Samples = append(s.Samples, int32(math.Round(10_000*math.Sin(2*math.Pi*hertz*float64(i)/float64(rate))))<<16)
	}
	return s
}

func TestResamplingKeepsLowTonesAndRemovesHighOnes(t *testing.T) {
	var r Resampler
	for hertz, want := range map[float64]Sound{1000: tone(16000, 1000), 12000: tone(16000, 0)} {
		got := tone(44100, hertz)
		if err := r.Resample(&got, 16000, math.MaxInt32); err != nil || len(got.Samples) != len(want.Samples) {
			t.Fatal(len(got.Samples), err)
		}
		for i := 20; i < len(got.Samples)-20; i++ {
			if difference := Narrow(got.Samples[i]) - Narrow(want.Samples[i]); max(difference, -difference) > 20 {
				t.Fatalf("%v Hz: sample %d is off by %d", hertz, i, difference)
			}
		}
	}
}

func TestWAV(t *testing.T) {
	want := tone(8000, 440)
	file := want.AppendWAV(nil)
	piped := slices.Concat(file[:40], []byte{255, 255, 255, 255}, file[44:])
	for _, data := range [][]byte{file, piped} {
		opened, err := Open(data)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := opened.Decode(800); err != nil || got.Head != want.Head || !slices.Equal(got.Samples, want.Samples) || got.IsDeep() {
			t.Errorf("got %v and %v", got.Head, err)
		}
		if _, err := opened.Decode(799); err != ErrTooLong {
			t.Errorf("above the limit: %v", err)
		}
	}
	for size := 12; size < len(file); size++ {
		if _, err := Open(file[:size]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("%d of %d bytes: %v", size, len(file), err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(new(tone(100, 10)).AppendWAV(nil))
	f.Add([]byte("fLaC\x80\x00\x00\x22\x10\x00\x10\x00\x00\x00\x00\x00\x00\x00\x01\xf4\x00\xf0\x00\x00\x00\x09" + strings.Repeat("\x00", 16) + "\xff\xf8\x64\x08\x00\x08"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Open(data)
		if err != nil {
			return
		}
		s, err := file.Decode(1000)
		if err == nil && file.Rate < 2000 {
			err = new(Resampler).Resample(&s, 300, 1000)
		}
		if err == nil && (len(s.Samples) > 1000 || len(s.Samples)%s.Channels != 0) {
			t.Errorf("got %d samples of %d channels", len(s.Samples), s.Channels)
		}
	})
}
