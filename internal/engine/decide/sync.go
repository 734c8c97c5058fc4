package decide

import (
	"cmp"
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/engine/ledger"
	"github.com/recordmill/recordmill/internal/engine/settings"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A difference is how today's input differs from that of a dataset.
type difference struct {
	// files are all whose records the dataset is to hold, and toRead those of them that must be read.
	files, toRead []sources.File
	// staying are the listed inputs whose records stay, and lasting those of them that cannot be read again.
	staying, lasting []shards.Input
	// unlisted are those whose records go, and gone those of them that are not read again.
	unlisted, gone []shards.Input
	change         shards.Change
	// isAtEnd says that the files that stay are in the order in which they were read, and that all the others come after them.
	isAtEnd bool
	// isWaiting says that a watch has left some file for later, and holdsOld that it is one which the dataset has.
	isWaiting, holdsOld bool
}

// decideSync makes the dataset hold the records of today's input, with as little reading as its steps allow.
func (r Request) decideSync(ctx context.Context, dir string, d *Decision, files []sources.File, inputs []shards.Input, changedFiles []string) error {
	old, next := d.Current, &d.Target.Base
	spec, err := shards.ReadSpec(ctx, dir)
	if err != nil {
		return err
	}
	stored := (*schema.Spec)(spec)
	if changes := r.Changes(stored, old, next, true); len(changes) > 0 {
		return r.refuse("cannot sync: %s; undo that, or build anew with --sync --overwrite", listSome(changes))
	}
	spooled, err := r.compareSpooled(ctx, old, files, inputs)
	if err != nil {
		return err
	}
	files, inputs = spooled.withoutMoved(files, inputs)
	d.noteMoves(spooled.moves)
	diff, err := r.compare(old, files, inputs, r.reasonsToReread(old, stored, next, changedFiles))
	if err != nil {
		return err
	}
	d.Files, d.synced = sources.NumberBySplit(diff.toRead), diff.files
	d.Change, d.IsWaiting = diff.change, diff.isWaiting
	d.Marks = ledger.Marks{Ways: r.ways(next)}
	why, isLasting := r.whyRebuild(old, diff), r.hasLastingRecords(old, diff)
	if d.UpToDate = diff.unlisted == nil && r.hasNoNews(d, stored) && (why == "" || isLasting && old.Appendable); d.UpToDate {
		return nil
	}
	switch {
	case isLasting && !old.Appendable:
		return r.refuse("cannot sync: %s; build it anew with --sync --overwrite", why)
	case why != "" && isLasting && diff.unlisted != nil:
		return r.refuse("cannot sync: the records of %s would have to go, but %s, and the input of the others cannot be read again; "+
			"put it back, or take its records out with recordmill delete and go on with --append", display.Escape(diff.unlisted[0].Name), why)
	case !isLasting && (why != "" || diff.staying == nil):
		d.Change.Why = cmp.Or(why, d.Change.Why)
		err = r.rebuild(d, diff)
	default:
		err = r.syncInPart(d, stored, diff, spooled.missing)
	}
	if d.Change.Why != "" && !d.UpToDate && err == nil {
		r.Warn("files that have not changed are read again, since " + d.Change.Why)
	}
	return err
}

// compareSpooled sorts out the files of spools as an append does, since the records of one that has moved stay.
func (r Request) compareSpooled(ctx context.Context, old *shards.Manifest, files []sources.File, inputs []shards.Input) (comparison, error) {
	isOfNoSpool := func(source string) bool { return !r.OfSource(source).Input.Spool }
	spooled := func(all []shards.Input) []shards.Input {
		return slices.DeleteFunc(slices.Clone(all), func(input shards.Input) bool { return isOfNoSpool(input.Source) })
	}
	listed := *old
	if listed.Inputs, listed.Inherited = spooled(old.Inputs), nil; len(listed.Inputs) == 0 {
		return comparison{}, nil
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file sources.File) bool { return isOfNoSpool(file.Source) })
	found, err := r.newFiles(ctx, &listed, files, spooled(inputs))
	if err == nil && found.changes != nil {
		err = r.refuse("cannot sync: %s; give a spooled file another name", listSome(found.changes))
	}
	return found, err
}

// withoutMoved leaves out the files that the dataset lists under other names.
func (c comparison) withoutMoved(files []sources.File, inputs []shards.Input) (otherFiles []sources.File, otherInputs []shards.Input) {
	hasMoved := map[string]bool{}
	for _, name := range c.moves {
		hasMoved[name] = true
	}
	for i, input := range inputs {
		if !hasMoved[input.Name] {
			otherFiles, otherInputs = append(otherFiles, files[i]), append(otherInputs, input)
		}
	}
	return otherFiles, otherInputs
}

// reasonsToReread returns, by source, why files that have not changed must be read again.
func (r Request) reasonsToReread(old *shards.Manifest, stored *schema.Spec, next *shards.Manifest, changedFiles []string) map[string]string {
	reasons := map[string]string{}
	for source, isStale := range r.staleSources(old, stored, next) {
		switch {
		case isStale:
			reasons[source] = r.whyStale(source, old, next)
		case changedFiles != nil:
			reasons[source] = changedFiles[0]
		}
	}
	return reasons
}

// goneVersion is what Ready is told of a file that is gone, so that a watch waits for it to stay so, as it does for what may replace it.
const goneVersion = "gone"

func (r Request) isReady(path, version string) bool { return r.Ready == nil || r.Ready(path, version) }

func (r Request) compare(old *shards.Manifest, files []sources.File, inputs []shards.Input, reasons map[string]string) (diff difference, _ error) {
	type key struct{ source, split, name string }
	listed := map[key]shards.Input{}
	for _, input := range old.Inputs {
		listed[key{input.Source, input.Split, input.Name}] = input
	}
	diff.isAtEnd = true
	isNewVersion := map[string]bool{}
	for i, input := range inputs {
		own := key{input.Source, input.Split, input.Name}
		was, isListed := listed[own]
		delete(listed, own)
		switch isSame := isListed && was == input; {
		case files[i].IsPipe:
			return diff, r.refuse("cannot sync: the input %s is a pipe", display.Escape(input.Name))
		case isSame && reasons[input.Source] == "":
			diff.isAtEnd = diff.isAtEnd && diff.toRead == nil && old.Inputs[len(diff.staying)] == was
			diff.keep(files[i], was)
		case isSame:
			diff.replace(files[i], was)
			diff.change.Why = reasons[input.Source]
		case !r.isReady(files[i].Path, input.Version):
			diff.wait(was, isListed)
		case isListed:
			diff.replace(files[i], was)
			diff.change.InputsChanged.Add(input.Name)
		default:
			diff.read(files[i])
			diff.change.InputsAdded.Add(input.Name)
			isNewVersion[input.Version] = true
		}
	}
	for _, input := range old.Inputs {
		if _, isMissing := listed[key{input.Source, input.Split, input.Name}]; isMissing {
			r.takeMissing(&diff, old, input)
		}
	}
	err := r.checkVanished(files, diff.gone)
	// A file keeps its version when it moves, and is then read again.
	diff.gone = slices.DeleteFunc(diff.gone, func(input shards.Input) bool { return isNewVersion[input.Version] })
	return diff, err
}

func (diff *difference) keep(file sources.File, input shards.Input) {
	diff.files, diff.staying = append(diff.files, file), append(diff.staying, input)
}

func (diff *difference) read(file sources.File) {
	diff.files, diff.toRead = append(diff.files, file), append(diff.toRead, file)
}

func (diff *difference) replace(file sources.File, input shards.Input) {
	diff.read(file)
	diff.unlisted = append(diff.unlisted, input)
}

func (diff *difference) wait(input shards.Input, isListed bool) {
	diff.isWaiting = true
	if isListed {
		diff.staying, diff.holdsOld = append(diff.staying, input), true
	}
}

// takeMissing sorts out a listed input that is not among today's.
func (r Request) takeMissing(diff *difference, old *shards.Manifest, input shards.Input) {
	// A dataset that reads a topic may have been made from an earlier one, whose shards had the messages so far.
	isOfTopic := old.Topics != nil && r.Input.ReadsTopics() && sources.IsShardName(storage.Base(input.Name))
	switch {
	case isOfTopic || r.OfSource(input.Source).Input.Spool:
		diff.staying, diff.lasting = append(diff.staying, input), append(diff.lasting, input)
	case !r.isReady(r.pathOf(input.Name), goneVersion):
		diff.wait(input, true)
	default:
		diff.unlisted, diff.gone = append(diff.unlisted, input), append(diff.gone, input)
		diff.change.InputsRemoved.Add(input.Name)
	}
}

// checkVanished refuses a source that has no file left, but for empty ones.
func (r Request) checkVanished(files []sources.File, gone []shards.Input) error {
	for _, own := range r.BySource() {
		source := own.SourceName()
		hasFiles := slices.ContainsFunc(files, func(f sources.File) bool { return f.Source == source })
		hasLost := slices.ContainsFunc(gone, func(input shards.Input) bool { return input.Source == source })
		if hasLost && !hasFiles && !own.Input.ReadsTopics() {
			message := "every input file is gone or empty, as when a disk is not mounted; nothing was removed"
			return &sources.DataError{Message: schema.InSource(source, message)}
		}
	}
	return nil
}

func (r Request) hasLastingInput() bool {
	return r.Input.ReadsTopics() || slices.ContainsFunc(r.BySource(), func(own *schema.Spec) bool { return own.Input.Spool })
}

// hasLastingRecords reports whether the dataset has any whose input cannot be read again. Topics that it has inherited can, through their dataset.
func (r Request) hasLastingRecords(old *shards.Manifest, diff difference) bool {
	isShard := func(input shards.Input) bool { return sources.IsShardName(storage.Base(input.Name)) }
	return diff.lasting != nil || r.Input.ReadsTopics() || old.Topics != nil && !slices.ContainsFunc(old.Inputs, isShard)
}

// whyRebuild words what keeps a sync from changing only a part of the dataset, or returns "".
func (r Request) whyRebuild(old *shards.Manifest, diff difference) string {
	onlyGrows := diff.unlisted == nil && diff.isAtEnd && !r.hasSeams()
	isExact := onlyGrows && (diff.toRead == nil || r.GrowsExactly(old.Deletions != nil))
	switch {
	case !old.Appendable:
		return "the dataset was not built with --sync or --append"
	case r.Tie != "" && !isExact:
		return r.Tie + " ties records together"
	case diff.unlisted != nil && !r.Ledger.IsTraced():
		return "the dataset does not say which input each record came from"
	}
	return ""
}

// rebuild reads all the input anew. The dataset keeps what it has learned, its rules of deletion and its history.
func (r Request) rebuild(d *Decision, diff difference) (err error) {
	old := d.Current
	if d.UpToDate = diff.holdsOld; d.UpToDate {
		return nil
	}
	if len(diff.toRead) == len(diff.files) && diff.change.Why == "" {
		d.Change.Why = "" // all the files have changed
	}
	d.Files = sources.NumberBySplit(slices.Clone(diff.files))
	r.Topics = nil
	if d.Target.Base, err = r.Manifest(d.Files); err != nil {
		return err
	}
	d.Target.Base.Deletions = old.Deletions
	d.Target.Base.Fingerprint = settings.Hash(old.Fingerprint, d.Target.Base.Fingerprint)
	return nil
}

func (r Request) syncInPart(d *Decision, stored *schema.Spec, diff difference, goneFromSpools []shards.Input) error {
	old := d.Current
	for _, own := range r.BySource() {
		if name := own.SourceName(); own.Input.ReadsTopics() || own.Input.Spool {
			if err := r.checkTablesOf(succession{name, name}, old); err != nil {
				return err
			}
		}
	}
	// Records that are not read again keep the split that their old features gave them.
	if r.hasLastingRecords(old, diff) {
		if err := r.checkWholeRecords(stored); err != nil {
			return err
		}
	}
	d.Unlisted, d.Gone = diff.unlisted, diff.gone
	d.Marks.HasHeirs = r.Ledger.HasHeirs
	d.Marks.HasSeams = r.Tie != "" && r.hasLastingRecords(old, diff)
	if err := r.extend(d, diff.staying, goneFromSpools); err != nil {
		return err
	}
	if diff.lasting == nil {
		d.Target.Base.Inherited = nil // they are taken from today's datasets
	}
	return nil
}
