package stages

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/engine/plan"
	"github.com/recordmill/recordmill/internal/engine/rejects"
	"github.com/recordmill/recordmill/internal/engine/revision"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
)

// writeLists gives the draft its rejected.jsonl and dropped.jsonl: the old lines but for those of inputs that a sync has taken out, and then the new.
func (b *Build) writeLists(ctx context.Context, draft *revision.Draft, planned plan.Plan, state *State) error {
	for _, name := range []string{filenames.Rejected, filenames.Dropped} {
		added := map[string][]rejects.Stored{filenames.Rejected: state.Bad, filenames.Dropped: state.Dropped}[name]
		old, hasOld := draft.Files[name]
		if added == nil && (!hasOld || planned.Unlisted == nil) {
			continue
		}
		var leftOut int64
		list, err := draft.Folder.Write(0, func(w io.Writer) (err error) {
			if hasOld && planned.Unlisted != nil {
				leftOut, err = rejects.CopyWithout(ctx, w, old.Path, b.newInputFinder(planned).isUnlisted)
			} else if hasOld {
				err = storage.CopyTo(ctx, w, old.Path)
			}
			if err != nil {
				return err
			}
			return rejects.Write(ctx, w, added)
		})
		if err != nil {
			return err
		}
		if draft.Files[name] = list; list.Bytes == 0 {
			delete(draft.Files, name)
		}
		if name == filenames.Rejected {
			draft.Manifest.Rejected -= leftOut
		}
		// Without steps, nothing else says that these were read and not kept.
		if name == filenames.Rejected && draft.Manifest.Steps == nil {
			draft.Manifest.Read -= leftOut
		}
	}
	return nil
}

// An inputFinder tells which input a line of a list is about. The line has the path that its build was given, which may have run in another folder.
type inputFinder struct {
	specDir string
	// names has those of all inputs, and unlisted those whose lines go, each with its source.
	names    map[string]bool
	unlisted map[[2]string]bool
	found    map[string]string
}

func (b *Build) newInputFinder(planned plan.Plan) *inputFinder {
	f := &inputFinder{specDir: b.Program.Env.Spec.Dir, names: map[string]bool{}, unlisted: map[[2]string]bool{}, found: map[string]string{}}
	for _, input := range slices.Concat(planned.Base.Inputs, planned.Unlisted) {
		f.names[input.Name] = true
	}
	for _, input := range planned.Unlisted {
		f.unlisted[[2]string{input.Source, input.Name}] = true
	}
	return f
}

func (f *inputFinder) isUnlisted(source, file string) bool {
	if _, isKnown := f.found[file]; !isKnown {
		f.found[file] = f.nameOf(file)
	}
	return f.unlisted[[2]string{source, f.found[file]}]
}

func (f *inputFinder) nameOf(file string) string {
	if name := settings.InputName(f.specDir, file); f.names[name] {
		return name
	}
	for tail, more := file, true; more; _, tail, more = strings.Cut(tail, "/") {
		if f.names[tail] {
			return tail
		}
	}
	tail := "/" + strings.TrimLeft(file, "./")
	for _, name := range slices.Sorted(maps.Keys(f.names)) {
		if strings.HasSuffix(name, tail) {
			return name
		}
	}
	return ""
}
