package settings

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/hub"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// Hash returns the SHA-256 of some values' JSON.
func Hash(values ...any) string {
	text, _ := json.Marshal(values) // as in asJSON
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // a valid spec holds nothing that JSON cannot
	return string(text)
}

// PathName is a path's name in a manifest: relative to the spec's folder if inside it,
// so that the two can move together, and else absolute.
func PathName(specDir, path string) string {
	path = storage.AsGiven(path)
	dir, dirErr := storage.Abs(cmp.Or(specDir, "."))
	absolute, err := storage.Abs(path)
	if err != nil || dirErr != nil || path == sources.StandardInput {
		return path
	}
	if relative, inside := storage.Below(dir, absolute); inside {
		return relative
	} else if absolute == dir {
		return "."
	}
	return absolute
}

// InputName is PathName for an input. One on the Hub is the same in every revision.
func InputName(specDir, path string) string {
	if p, isOnHub := hub.Parse(path); isOnHub {
		return hub.Path{Repository: p.Repository, File: p.File}.String()
	}
	return PathName(specDir, path)
}

// recorded visits each setting that a manifest can hold, with its name there.
func (v Values) recorded(visit func(s Setting, name string, value any)) {
	for _, name := range slices.Sorted(maps.Keys(v.Hashes)) {
		visit(Setting{}, name, v.Hashes[name])
	}
	for _, s := range Table {
		switch {
		case s.value != nil:
			visit(s, cmp.Or(s.name, s.Key, "--"+s.Flag), s.value(v))
		case s.ofFeature != nil && s.name != "":
			eachFeature(v.Features, "", func(key string, f *schema.Feature) { visit(s, s.name+key, s.ofFeature(f)) })
		case s.Key == "steps":
			v.eachStep(func(name string, value any) { visit(s, name, value) })
		case s.Key == splitColumns:
			for _, split := range v.Input.Splits {
				visit(s, strings.Replace(s.Key, "*", split.Name, 1), split.Columns)
			}
		case s.Key == splitFields:
			for _, split := range v.Input.Splits {
				visit(s, strings.Replace(s.Key, "*", split.Name, 1), split.Fields)
			}
		}
	}
}

func eachFeature(features []schema.Feature, prefix string, visit func(key string, f *schema.Feature)) {
	for i := range features {
		visit(prefix+features[i].Name, &features[i])
		eachFeature(features[i].Features, prefix+features[i].Name+"/", visit)
	}
}

// Stored returns the spec of the records as the dataset holds them.
func (v Values) Stored() *schema.Spec {
	if v.Compiled != nil {
		return v.Compiled
	}
	return operators.Stored(v.Spec)
}

// settings returns those that are not at their default, as a manifest has them.
func (v Values) settings() map[string]string {
	all := map[string]string{}
	v.recorded(func(s Setting, name string, value any) {
		if path, ok := value.(localPath); ok && path != "" {
			value = PathName(v.Dir, string(path))
		}
		if text := asJSON(value); text != asJSON(s.Default) {
			all[name] = strings.Trim(text, `"`)
		}
	})
	return all
}

// Fingerprint sets a manifest's settings, and its fingerprint from those, the features and its inputs.
func (v Values) Fingerprint(m *shards.Manifest) error {
	m.Settings = v.settings()
	v.addSources(m.Settings)
	features, err := v.Stored().MarshalFeatures()
	m.Fingerprint = hashOfBuild(features, m)
	if m.Topics != nil {
		m.Fingerprint = Hash(m.Fingerprint, m.Topics, v.StartAt)
	}
	return err
}

// IsOfOneRun reports whether a dataset without topics has had no append.
func IsOfOneRun(m *shards.Manifest, stored *schema.Spec) bool {
	features, err := stored.MarshalFeatures()
	return err == nil && m.Fingerprint == hashOfBuild(features, m)
}

// hashOfBuild is the Hash of the features, the settings and the inputs. It never holds the text of all inputs, which may be millions.
func hashOfBuild(features []byte, m *shards.Manifest) string {
	if len(m.Inputs) == 0 {
		return Hash(string(features), m.Settings, m.Inputs)
	}
	hash := sha256.New()
	hash.Write([]byte("[" + asJSON(string(features)) + "," + asJSON(m.Settings) + ","))
	text := []byte("[")
	for i := range m.Inputs {
		text = AppendInput(text, &m.Inputs[i])
		hash.Write(text)
		text = append(text[:0], ',')
	}
	hash.Write([]byte("]]"))
	return hex.EncodeToString(hash.Sum(nil))
}

// Manifest returns the manifest, still without shards, of a dataset made from files.
func (v Values) Manifest(files []sources.File) (shards.Manifest, error) {
	m := shards.Manifest{Name: v.Name, Version: v.Version, Compression: v.Output.Compression, Appendable: v.Append, Topics: v.Topics}
	if v.Output.Container != schema.TFRecord {
		m.Container = v.Output.Container
	}
	m.Inputs = slices.Grow(m.Inputs, len(files))
	for _, file := range files {
		m.Inputs = append(m.Inputs, v.InputOf(file))
	}
	m.Revisions = v.Revisions(nil, files)
	return m, v.Fingerprint(&m)
}

// Revisions returns a manifest's, after those that it has had.
func (v Values) Revisions(earlier map[string]string, files []sources.File) map[string]string {
	all := map[string]string{}
	maps.Copy(all, earlier)
	for _, file := range files {
		if p, isOnHub := hub.Parse(file.Path); isOnHub {
			all[hub.Prefix+p.Repository] = p.Commit
		}
		if file.Table.Dir != "" {
			all[PathName(v.Dir, file.Table.Dir)] = strconv.FormatInt(file.Table.Version, 10)
		}
	}
	if len(all) == 0 {
		return nil
	}
	return all
}

// InputOf returns a file as a manifest lists it.
func (v Values) InputOf(file sources.File) shards.Input {
	// JSON would change bytes that are not UTF-8, and the name would then match no file.
	name := InputName(v.Dir, file.Path)
	if !utf8.ValidString(name) {
		name = display.Escape(name)
	}
	return shards.Input{Name: name, Source: file.Source, Split: file.Split, Size: file.Size, Version: file.WholeVersion()}
}

// Changes words how the next dataset's features and settings differ from a stored one's.
// For an append it gives only the changes that are not allowed.
func (v Values) Changes(storedSpec *schema.Spec, stored, next *shards.Manifest, isAppend bool) []string {
	changes := FeatureChanges(storedSpec.Features, v.Stored().Features, "", isAppend)
	for _, name := range namesInEither(stored.Settings, next.Settings) {
		was, is := stored.Settings[name], next.Settings[name]
		if was != is && (!isAppend || isLastingOfSource(name, stored, next, storedSpec)) {
			changes = append(changes, wordChange(name, was, is))
		}
	}
	return changes
}

func namesInEither(a, b map[string]string) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

// hashes matches a value that means nothing to a user.
var hashes = regexp.MustCompile(`^[0-9a-f]{16}`)

// wordChange shows neither hashes nor the values of a step, which are not in a spec's terms.
func wordChange(name, was, is string) string {
	subject, isChoice := strings.CutPrefix(name, choicesPrefix)
	switch {
	case name == "--append" && is == "":
		return "it was built with --append or --sync"
	case !strings.HasPrefix(subject, stepPrefix) && !hashes.MatchString(was) && !hashes.MatchString(is):
		return fmt.Sprintf("%s was %s and is now %s", display.Escape(name), wordValue(was), wordValue(is))
	case isChoice:
		return "the choices of " + display.Escape(subject) + " have changed"
	case was == "":
		return display.Escape(subject) + " is new"
	case is == "":
		return display.Escape(subject) + " is gone"
	case strings.Contains(name, features.TokenizerSetting):
		return "the " + display.Escape(subject) + " or its chat template has changed"
	}
	return display.Escape(subject) + " has changed"
}

var unescapeSigns = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

func wordValue(value string) string {
	return display.Excerpt(cmp.Or(unescapeSigns.Replace(value), "not set"))
}

// isLasting reports whether the setting with a name in a manifest must stay as the stored dataset has it. A new feature may bring its own.
func isLasting(name string, stored *shards.Manifest, storedSpec *schema.Spec) bool {
	if strings.HasPrefix(name, stepPrefix) {
		return true
	}
	return slices.ContainsFunc(Table, func(s Setting) bool {
		if s.Effect == Settled && stored.Settings[name] != "" {
			s.Effect = Lasting
		}
		if s.ofFeature == nil || s.name == "" {
			return s.Effect == Lasting && name == cmp.Or(s.name, s.Key, "--"+s.Flag)
		}
		key, isOwn := strings.CutPrefix(name, s.name)
		_, isOld := stored.Settings[name]
		eachFeature(storedSpec.Features, "", func(old string, _ *schema.Feature) {
			isOld = isOld || old == key || stored.Group != nil && strings.HasSuffix(old, "/"+key)
		})
		return s.Effect == Lasting && isOwn && (isOld || stored.Settings[unstoredName+key] != "")
	})
}

// FeatureChanges words how the features of a group differ. In an append, a new optional feature is no change.
func FeatureChanges(stored, next []schema.Feature, prefix string, isAppend bool) (changes []string) {
	was := map[string]schema.Feature{}
	for _, f := range stored {
		was[f.Name] = f
	}
	for _, f := range next {
		before, known := was[f.Name]
		delete(was, f.Name)
		if f.Learn != nil {
			before.Names = nil
		}
		if isAppend && before.Media.SampleRate == 0 {
			before.Media.SampleRate = f.Media.SampleRate // the step itself holds it to the rate so far
		}
		differs := func(s Setting) bool {
			return s.ofFeature != nil && s.name == "" && asJSON(s.ofFeature(&before)) != asJSON(s.ofFeature(&f))
		}
		switch name := "feature " + display.Quote(prefix+f.Name); {
		case !known && isAppend && !f.Optional:
			changes = append(changes, name+" is new and not optional, so the old records lack it")
		case !known && !isAppend:
			changes = append(changes, name+" is new")
		case !known:
		case slices.ContainsFunc(Table, differs):
			changes = append(changes, name+" changed")
		default:
			changes = append(changes, FeatureChanges(before.Features, f.Features, prefix+f.Name+"/", isAppend)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(was)) {
		changes = append(changes, "feature "+display.Quote(prefix+name)+" is gone")
	}
	return changes
}

// Rescaled returns the keys of the features that a dataset stores scaled or in buckets, as far as its own build did that.
func Rescaled(m *shards.Manifest) (keys []string) {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(m.Settings)), slices.Sorted(maps.Keys(m.Facts))) {
		for _, prefix := range []string{"scale of ", "quantiles of ", StepScaleFact} {
			if key, ok := strings.CutPrefix(name, prefix); ok {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// StepScaleFact has the way in which a listed step scales a feature, which the settings do not show. Its key follows.
const StepScaleFact = "scale in a step of "

// OfRecords returns those of a manifest's settings that decide which records its inputs gave, and what those hold.
func OfRecords(m *shards.Manifest) map[string]string {
	own := maps.Clone(m.Settings)
	maps.DeleteFunc(own, func(name, _ string) bool {
		return name == "name" || name == "version" || strings.HasPrefix(name, "output.") || strings.HasPrefix(name, "--")
	})
	return own
}

// OutputOf returns a spec that has only the name and the output of a dataset's last build.
func OutputOf(m *shards.Manifest) *schema.Spec {
	size, _ := strconv.ParseInt(m.Settings["output.shard_size"], 10, 64) // a default is not recorded
	groupSize, _ := strconv.Atoi(m.Settings["output.group_size"])
	return &schema.Spec{Name: m.Name, Output: schema.Output{
		Container: m.Container, Compression: m.Compression, Index: m.Settings["output.index"] != "",
		ShardSize: cmp.Or(size, schema.DefaultShardSize), GroupSize: groupSize,
	}}
}
