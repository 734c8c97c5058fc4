// Package delta reads the log of a Delta Lake table, which says which of the Parquet files in its folder count.
package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// LogFolder stands in that of every table.
const LogFolder = "_delta_log"

// An action is a line of a commit or a row of a checkpoint, and has one of its fields.
type action struct {
	Add, Remove *fileAction
	MetaData    *metadata
	Protocol    *protocol
}

type metadata struct {
	Configuration texts
	SchemaString  string
}

// types returns those of the columns that are not nested.
func (m *metadata) types() map[string]string {
	var schema struct {
		Fields []struct {
			Name string
			Type any
		}
	}
	_ = json.Unmarshal([]byte(m.SchemaString), &schema) // reading does not depend on it
	types := map[string]string{}
	for _, field := range schema.Fields {
		types[field.Name], _ = field.Type.(string)
	}
	return types
}

type fileAction struct {
	// Path is escaped as in a URL.
	Path            string
	PartitionValues texts
	DataChange      bool
	DeletionVector  *struct{}
}

// texts is an object in a commit, and a list of keys and values in a checkpoint. A null value is "".
type texts map[string]string

func (t *texts) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*map[string]string)(t))
	}
	var entries []struct{ Key, Value string }
	err := json.Unmarshal(data, &entries)
	*t = texts{}
	for _, entry := range entries {
		(*t)[entry.Key] = entry.Value
	}
	return err
}

// A log lists the files of one by their versions.
type log struct {
	dir     string
	commits map[int64]string
	// checkpoints has the parts of each, and wanted how many it must have.
	checkpoints map[int64][]string
	wanted      map[int64]int
	latest      int64
	// hasOtherCheckpoints says that some are of the second kind, which has a UUID in its name.
	hasOtherCheckpoints bool
}

var (
	commitName     = regexp.MustCompile(`^(\d{20})\.json$`)
	checkpointName = regexp.MustCompile(`^(\d{20})\.checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet$`)
	otherName      = regexp.MustCompile(`^\d{20}\.checkpoint\.[0-9a-fA-F-]{36}\.`)
)

func listLog(ctx context.Context, dir string) (*log, error) {
	infos, err := storage.List(ctx, storage.Join(dir, LogFolder))
	l := &log{dir: dir, commits: map[int64]string{}, checkpoints: map[int64][]string{}, wanted: map[int64]int{}, latest: -1}
	for _, info := range infos {
		name := storage.Base(info.Path)
		version, _ := strconv.ParseInt(name[:min(len(name), 20)], 10, 64) // it is used only for a name that matches
		if commitName.MatchString(name) {
			l.commits[version], l.latest = info.Path, max(l.latest, version)
		} else if match := checkpointName.FindStringSubmatch(name); match != nil {
			l.addCheckpoint(version, info.Path, match[2])
		}
		l.hasOtherCheckpoints = l.hasOtherCheckpoints || otherName.MatchString(name)
	}
	l.latest = max(l.latest, l.lastCheckpoint())
	return l, err
}

// addCheckpoint keeps to the first way in which a version's was divided, since writers may have made several.
func (l *log) addCheckpoint(version int64, path, total string) {
	parts, _ := strconv.Atoi(total) // a checkpoint of one file names none
	if l.wanted[version] == 0 {
		l.wanted[version] = max(parts, 1)
	}
	if l.wanted[version] == max(parts, 1) {
		l.checkpoints[version] = append(l.checkpoints[version], path)
	}
}

// lastCheckpoint returns the version of the last that is whole, or -1.
func (l *log) lastCheckpoint() int64 {
	last := int64(-1)
	for version, parts := range l.checkpoints {
		if len(parts) == l.wanted[version] {
			last = max(last, version)
		}
	}
	return last
}

func (l *log) readCommit(ctx context.Context, version int64) (actions []action, _ error) {
	data, err := storage.ReadFile(ctx, l.commits[version])
	if err != nil {
		return nil, err
	}
	number := 0
	for line := range bytes.Lines(data) {
		var a action
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		} else if err := json.Unmarshal(line, &a); err != nil {
			return nil, fmt.Errorf("%s:%d: the log is damaged: %w", display.Escape(l.commits[version]), number, err)
		}
		actions = append(actions, a)
	}
	if actions == nil {
		return nil, fmt.Errorf("%s: the log is damaged: the commit is empty", display.Escape(l.commits[version]))
	}
	return actions, nil
}
