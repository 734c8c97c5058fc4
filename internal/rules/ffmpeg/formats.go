package ffmpeg

import (
	"encoding/binary"
	"path"
	"regexp"
	"slices"
	"strings"
)

// AudioExtensions and VideoExtensions are what the names of such files end in.
var (
	AudioExtensions = []string{".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".aiff", ".aif"}
	VideoExtensions = []string{".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".flv", ".wmv"}
)

// HasVideoName reports whether a file's name says that it is a video.
func HasVideoName(name string) bool {
	return slices.Contains(VideoExtensions, strings.ToLower(path.Ext(name)))
}

const signatureSize = 12

// signatures lead to ffmpeg's names for the formats. A dot stands for any byte.
var signatures = [][2]string{
	{"RIFF....AVI ", "avi"}, {"RIFF....WAVE", "wav"}, {"RF64", "wav"}, {"RIFX", "wav"}, {"riff", "w64"}, {"FORM....AIF", "aiff"}, {"caff", "caf"},
	{"ID3", "mp3"}, {"OggS", "ogg"}, {"#!AMR", "amr"},
	{"....ftyp", "mov"}, {"....moov", "mov"}, {"....mdat", "mov"}, {"....wide", "mov"},
	{"\x1a\x45\xdf\xa3", "matroska"}, {"FLV\x01", "flv"}, {"\x00\x00\x01\xba", "mpeg"}, {"\x30\x26\xb2\x75", "asf"}, {"GIF8", "gif"},
}

// formatOf returns "" for a file in none of the formats that are allowed.
func formatOf(head []byte) string {
	if len(head) < signatureSize {
		return ""
	}
	for _, s := range signatures {
		if slices.EqualFunc([]byte(s[0]), head[:len(s[0])], func(want, got byte) bool { return want == '.' || want == got }) {
			return s[1]
		}
	}
	if head[0] == 0x47 && head[1] == 0x40 && (head[2] == 0 || head[2] == 0x11) {
		return "mpegts" // a packet with one of the tables that come first
	}
	// A frame's header: eleven ones, a version and a layer.
	switch header := binary.BigEndian.Uint16(head); {
	case header&0xffe6 == 0xffe2 && head[2] < 0xf0:
		return "mp3"
	case header&0xfff6 == 0xfff0:
		return "aac"
	}
	return ""
}

// IsVideo tells by a file's content.
func IsVideo(data []byte) bool {
	switch formatOf(data) {
	case "avi", "flv", "mpeg", "mpegts", "asf":
		return true
	case "mov":
		return findTrack(data, "vide") != nil
	case "matroska":
		return matroskaVideoPattern.Match(data[:min(len(data), 8<<10)])
	}
	return false
}

var matroskaVideoPattern = regexp.MustCompile(`V_(VP|AV1|MPEG|MJPEG|MS/|THEORA|FFV1)`)

// IsAudio reports whether a file is in one of the formats, and is no video.
func IsAudio(data []byte) bool {
	return !slices.Contains([]string{"", "gif"}, formatOf(data)) && !IsVideo(data)
}
