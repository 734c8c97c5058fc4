package ffmpeg

import (
	"encoding/binary"
	"iter"
	"regexp"
	"strconv"
)

// boxes gives the content of those with a name, among the boxes of an MP4 file or of another box.
func boxes(data []byte, name string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(data) >= 8 {
			start, size := uint64(8), uint64(binary.BigEndian.Uint32(data))
			if size == 1 && len(data) >= 16 {
				start, size = 16, binary.BigEndian.Uint64(data[8:])
			}
			if size < start || size > uint64(len(data)) || string(data[4:8]) == name && !yield(data[start:size]) {
				return
			}
			data = data[size:]
		}
	}
}

// box returns the first at the end of a path of names, or nil.
func box(data []byte, path ...string) []byte {
	if len(path) == 0 {
		return data
	}
	for content := range boxes(data, path[0]) {
		return box(content, path[1:]...)
	}
	return nil
}

// findTrack returns the first of a kind, or nil.
func findTrack(data []byte, kind string) []byte {
	for track := range boxes(box(data, "moov"), "trak") {
		if handler := box(track, "mdia", "hdlr"); len(handler) >= 12 && string(handler[8:12]) == kind {
			return track
		}
	}
	return nil
}

// gaplessPattern matches Apple's note of a sound's delay, padding and length.
var gaplessPattern = regexp.MustCompile(`(?s)iTunSMPB.{16} \w{8} \w{8} \w{8} (\w{16})`)

// statedMoments returns how long an MP4 file says that its sound is, or 0. Older versions of ffmpeg leave the padding at its end.
func statedMoments(data []byte, rate int) int64 {
	if match := gaplessPattern.FindSubmatch(box(data, "moov", "udta")); match != nil {
		moments, _ := strconv.ParseInt(string(match[1]), 16, 64)
		return moments
	}
	// These are the forms of 32 bits, which hold a day of sound.
	track := findTrack(data, "soun")
	movie, media, edits := box(data, "moov", "mvhd"), box(track, "mdia", "mdhd"), box(track, "edts", "elst")
	if len(movie) < 20 || len(media) < 20 || len(edits) != 20 || movie[0]|media[0]|edits[0] != 0 {
		return 0
	}
	number := func(content []byte, at int) int64 { return int64(int32(binary.BigEndian.Uint32(content[at:]))) }
	movieScale, mediaScale := number(movie, 12), number(media, 12)
	if movieScale <= 0 || mediaScale <= 0 || number(edits, 12) < 0 {
		return 0
	}
	// The edit's own length is coarse, so the track's is taken if the two agree.
	exact, edited := (number(media, 16)-number(edits, 12))*int64(rate)/mediaScale, number(edits, 8)*int64(rate)/movieScale
	if exact-edited > int64(rate)/movieScale+1 {
		return edited
	}
	return exact
}
