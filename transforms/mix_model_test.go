package transforms_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

type object = map[string]any

// A mix is a choice of steps, with a plain model of what they do. It adds formats, topics, lookups, tokens, images and Beam
// to what internal/engine/model draws.
type mix struct {
	Lookup, Keep, Derive, Dedup, Learn, Scale, Pad, Group, Pack bool
	Tokens, Image, Shuffle, ArrayRecord, Append, Disjoint       bool
	// Partition is "", or the key by which it goes.
	Partition string

	// What the first build has learned, and the keys that any has published.
	classes   []string
	low, high float64
	published map[[2]int]bool
}

const packed = 9

// letters is a tokenizer whose id for a letter is its place in the alphabet, and 5 more inside a word.
const letters = `{"pre_tokenizer": {"type": "Whitespace"}, "model": {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "#", "max_input_chars_per_word": 9,
"vocab": {"?": 0, "a": 1, "b": 2, "c": 3, "d": 4, "e": 5, "#a": 6, "#b": 7, "#c": 8, "#d": 9, "#e": 10}}}`

func (m *mix) spec(dir, paths string) string {
	input, features := object{"paths": paths}, object{
		"id": object{"dtype": "int64"}, "user": object{"dtype": "int64"}, "time": object{"dtype": "int64"}, "item": object{"dtype": "string"},
		"x": object{"dtype": "float32"}, "fold": object{"dtype": "string", "store": false}, "seq": object{"dtype": "int32", "sequence_rank": 1},
	}
	spec := object{"name": "a", "input": input, "features": features, "output": object{"shuffle": m.Shuffle, "shard_size": 2000}}
	set := func(isOn bool, in any, key string, value any) {
		if isOn {
			in.(object)[key] = value
		}
	}
	shares := object{"test": 1, "train": 3}
	set(m.Partition == "weights", input, "partition", object{"weights": shares, "by": "user"})
	set(m.Partition == "from", input, "partition", object{"from": "fold"})
	set(m.Partition == "rules", input, "partition", object{"rules": object{"dev": `fold == "dev"`, "test": `fold == "test"`, "train": "true"}})
	set(m.Lookup, input, "lookups", object{"users": object{"paths": "users.csv", "by": "user"}})
	set(m.Lookup, features, "age", object{"dtype": "int32", "from": []string{"users", "age"}, "default": -1})
	set(m.Keep, spec, "keep", object{"early": "time < 2 || size(seq) > 5"})
	set(m.Derive, features, "big", object{"dtype": "int64", "value": "size(seq.filter(v, v > 100)) + time"})
	set(m.Tokens, features, "ids", object{"type": "tokens", "from": "item", "tokenizer": filepath.Join(dir, "tokenizer.json")})
	set(m.Image, features, "photo", object{"type": "image", "value": `string(user) + ".png"`, "root": filepath.Join(dir, "photos"), "resize": object{"shorter": 2}})
	set(m.Dedup, spec, "dedup", object{"by": []string{"user", "time"}})
	set(m.Learn, features, "item", object{"type": "class_label", "learn": object{"min_count": 2}, "unknown": "other"})
	set(m.Scale, features["x"], "scale", object{"method": "min_max", "constant": "zero"})
	set(m.Pad, features, "seq", object{"dtype": "int32", "sequence_rank": 1, "max_length": 3, "pad": 0})
	set(m.Group, spec, "group", object{"by": "user", "order_by": "time", "within": "append"})
	set(m.Pack, spec, "pack", object{"length": packed})
	set(m.ArrayRecord, spec["output"], "container", "array_record")
	set(m.Disjoint && !m.Group && !m.Pack, spec, "expect", object{"disjoint": "id"})
	for name, feature := range features {
		set(m.Pack && name != "seq", feature, "store", false)
	}
	text, _ := json.Marshal(spec)
	return string(text)
}

// partitionHash follows docs/splits.md.
func partitionHash(key int) uint64 {
	text := strconv.Itoa(key)
	return xxhash.Sum64(append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...))
}

func (m *mix) splitOf(e event) string {
	switch m.Partition {
	case "from", "rules":
		return e.Fold
	case "weights":
		if partitionHash(e.User) < 1<<62 {
			return "test"
		}
	}
	return "train"
}

// add returns the records that one build makes of some events, by split.
func (m *mix) add(events []event) map[string][]object {
	events = slices.DeleteFunc(slices.Clone(events), func(e event) bool { return m.Keep && e.Time >= 2 && len(e.Seq) <= 5 })
	winners, bySplit := map[[2]int]event{}, map[string][]event{}
	for _, e := range events {
		if first, ok := winners[[2]int{e.User, e.Time}]; !ok || m.splitOf(first) == "train" && m.splitOf(e) != "train" {
			winners[[2]int{e.User, e.Time}] = e
		}
	}
	for _, e := range events {
		if key := [2]int{e.User, e.Time}; !m.Dedup || winners[key].ID == e.ID && !m.published[key] {
			bySplit[m.splitOf(e)] = append(bySplit[m.splitOf(e)], e)
		}
	}
	if m.published == nil {
		m.learn(bySplit["train"])
	}
	for key := range winners {
		m.published[key] = true
	}
	all := map[string][]object{}
	for split, events := range bySplit {
		switch {
		case m.Pack:
			all[split] = pack(events)
		case m.Group:
			all[split] = m.group(events)
		default:
			for _, e := range events {
				all[split] = append(all[split], m.row(e))
			}
		}
	}
	return all
}

func (m *mix) learn(train []event) {
	m.published, m.low, m.high = map[[2]int]bool{}, train[0].X, train[0].X
	seen := map[string]int{}
	for _, e := range train {
		if seen[e.Item]++; seen[e.Item] == 2 {
			m.classes = append(m.classes, e.Item)
		}
		m.low, m.high = min(m.low, e.X), max(m.high, e.X)
	}
}

func (m *mix) row(e event) object {
	row := object{"id": e.ID, "user": e.User, "time": e.Time, "item": e.Item, "x": float32(e.X), "seq": append([]int{}, e.Seq...)}
	if m.Lookup {
		row["age"] = []int{20 + e.User, -1}[e.User%2]
	}
	if m.Derive {
		row["big"] = len(slices.DeleteFunc(slices.Clone(e.Seq), func(v int) bool { return v <= 100 })) + e.Time
	}
	if m.Tokens {
		ids := []int{int(e.Item[0]-'a') + 1}
		for _, letter := range e.Item[1:] {
			ids = append(ids, int(letter-'a')+6)
		}
		row["ids"] = ids
	}
	if m.Image {
		row["photo"] = object{"b64": grayPNG(2, e.User)}
	}
	if m.Learn && !slices.Contains(m.classes, e.Item) {
		row["item"] = "other"
	}
	if m.Scale && m.low == m.high {
		row["x"] = 0
	} else if m.Scale {
		row["x"] = float32((e.X - m.low) / (m.high - m.low))
	}
	if m.Pad {
		zeros := make([]int, 3)
		row["seq"], row["seq_mask"] = slices.Concat(e.Seq, zeros)[:3], slices.Concat(slices.Repeat([]int{1}, len(e.Seq)), zeros)[:3]
	}
	return row
}

// grayPNG returns an image of one shade, half as wide again as it is high.
func grayPNG(height, shade int) []byte {
	var file bytes.Buffer
	width := height * 3 / 2
	_ = png.Encode(&file, &image.Gray{Pix: bytes.Repeat([]byte{byte(shade)}, width*height), Stride: width, Rect: image.Rect(0, 0, width, height)})
	return file.Bytes()
}

var storedImage = regexp.MustCompile(`\{"b64":"([^"]*)"\}`)

// withPixels puts each image's pixels in place of its file, which encoders write in different ways.
func withPixels(line string) string {
	return storedImage.ReplaceAllStringFunc(line, func(found string) string {
		pixels, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(storedImage.FindStringSubmatch(found)[1])))
		return fmt.Sprint(pixels, err)
	})
}

func (m *mix) group(events []event) (groups []object) {
	rows := map[int][]object{}
	for _, e := range slices.SortedStableFunc(slices.Values(events), func(a, b event) int { return a.Time - b.Time }) {
		row := m.row(e)
		delete(row, "user")
		rows[e.User] = append(rows[e.User], row)
	}
	for user := range rows {
		groups = append(groups, object{"user": user, "rows": rows[user]})
	}
	return groups
}

func pack(events []event) (rows []object) {
	var ids, segments, positions []int
	used := 0
	for _, e := range events {
		for i, id := range e.Seq {
			at := used % packed
			if at == 0 {
				ids, segments, positions = make([]int, packed), make([]int, packed), make([]int, packed)
				segments[0], rows = 1, append(rows, object{"seq": ids, "seq_segment_ids": segments, "seq_positions": positions})
			} else if i == 0 {
				segments[at] = segments[at-1] + 1
			} else {
				segments[at], positions[at] = segments[at-1], positions[at-1]+1
			}
			ids[at], used = id, used+1
		}
	}
	return rows
}

// text keeps the order of records only where the steps do.
func (m *mix) text(bySplit map[string][]object) (text string) {
	for _, split := range slices.Sorted(maps.Keys(bySplit)) {
		var lines []string
		for _, record := range bySplit[split] {
			line, _ := json.Marshal(record)
			lines = append(lines, withPixels(string(line)))
		}
		if m.Shuffle || m.Group {
			slices.Sort(lines)
		}
		text += split + ":\n" + strings.Join(lines, "\n") + "\n"
	}
	return text
}
