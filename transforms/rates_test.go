package transforms_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/transforms"
)

// quietSecond returns a WAV file with a second of silence.
func quietSecond(rate uint32) string {
	file := binary.LittleEndian.AppendUint32([]byte("RIFF"), 36+2*rate)
	file = append(file, "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00"...)
	file = binary.LittleEndian.AppendUint32(file, rate)
	file = binary.LittleEndian.AppendUint32(file, 2*rate)
	file = append(file, "\x02\x00\x10\x00data"...)
	file = binary.LittleEndian.AppendUint32(file, 2*rate)
	return string(file) + strings.Repeat("\x00", int(2*rate))
}

const soundsOfAnyRate = "name: a\ninput: {format: files, paths: data}\nfeatures: {content: {type: audio}}"

func TestAnAppendBringsNoSecondSampleRateUnasked(t *testing.T) {
	p := newProject(t, soundsOfAnyRate)
	options := transforms.Options{Append: true}
	p.write("a.wav", quietSecond(8000))
	p.build(options)
	p.write("b.wav", quietSecond(16000))
	p.fails(options, "sample_rate")
	p.spec = strings.Replace(p.spec, "audio", "audio, sample_rate: 8000", 1)
	p.build(options)
	sounds := records[struct{ Content []int }](p)["train"]
	if len(sounds) != 2 || len(sounds[0].Content) != 8000 || len(sounds[1].Content) != 8000 {
		t.Errorf("there are %d sounds, which should be two of 8,000 samples", len(sounds))
	}
}

func TestTwoSampleRatesAreNoticedInAnyTwoTasks(t *testing.T) {
	p := newProject(t, soundsOfAnyRate)
	p.write("a.wav", quietSecond(11025))
	p.write("b.wav", quietSecond(12000))
	p.fails(transforms.Options{RangeSize: 100}, "sample_rate")
}

func TestDatasetsOfTwoSampleRatesAreNotMerged(t *testing.T) {
	var datasets []string
	for _, rate := range []uint32{8000, 12000} {
		p := newProject(t, soundsOfAnyRate)
		p.write("a.wav", quietSecond(rate))
		p.build(transforms.Options{})
		datasets = append(datasets, p.out)
	}
	p := newProject(t, fmt.Sprintf("name: a\ninput: {paths: [%q, %q]}\nfeatures: {content: {type: audio}}", datasets[0], datasets[1]))
	p.fails(transforms.Options{}, "rate")
}
