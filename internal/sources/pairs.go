package sources

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// A pairing is a format whose record is two files with one stem, in one folder or in two that lie side by side.
type pairing struct {
	// Each record has a main file, and may have the other.
	isMain, isOther           func(name string) bool
	mainFolders, otherFolders []string
	// liesApart says that the two are alike, and told only by their folders. The other's stem may then end in a word such as "_mask".
	liesApart bool
	// sharesOther says that main files with one stem may have the same other, as Ultralytics has it.
	sharesOther bool
	// listed returns where the main file may be for a line of a split's list, which is in dir.
	listed func(dir, line string) []string
	// lacksOther and lacksMain word the files that have no partner.
	lacksOther, lacksMain string
}

func hasExtension(extension string) func(string) bool {
	return func(name string) bool { return strings.EqualFold(path.Ext(name), extension) }
}

// yoloLists are the text files that stand among YOLO's labels and are none.
var yoloLists = []string{"classes", "labels", "train", "val", "valid", "test"}

var pairings = map[string]*pairing{
	formatVOC: {
		isMain: hasExtension(".xml"), isOther: imagehead.HasName,
		mainFolders: []string{"Annotations", "annotations"}, otherFolders: []string{"JPEGImages", "images", "Images"},
		listed: func(dir, line string) []string {
			return []string{storage.Join(dir, "..", "..", "Annotations", strings.Fields(line)[0]+".xml")}
		},
		lacksOther: "without an image", lacksMain: "left out for want of an XML file",
	},
	formatYOLO: {
		isMain: imagehead.HasName, mainFolders: []string{"images"}, otherFolders: []string{"labels"}, sharesOther: true,
		isOther: func(name string) bool {
			return hasExtension(".txt")(name) && !isNote(name) && !strings.HasPrefix(name, "README")
		},
		listed: func(dir, line string) []string {
			return []string{storage.Resolve(dir, line), storage.Resolve(storage.Dir(dir), line)}
		},
		lacksOther: "without a label file, taken to have no objects", lacksMain: "left out for want of an image",
	},
	formatMasks: {
		isMain: imagehead.HasName, isOther: imagehead.HasName, liesApart: true,
		mainFolders:  []string{"images", "Images", "image", "imgs", "img", "JPEGImages"},
		otherFolders: []string{"masks", "Masks", "mask", "annotations", "labels", "SegmentationClass"},
		listed: func(dir, line string) []string {
			return []string{storage.Join(dir, "..", "..", "JPEGImages", line+".jpg"), storage.Resolve(dir, line)}
		},
		lacksOther: "without a mask", lacksMain: "left out for want of an image",
	},
}

func stemOf(file string) string { return strings.TrimSuffix(storage.Base(file), path.Ext(file)) }

var maskSuffixes = []string{"_mask", "-mask", "_seg", "_segmentation", "_label", "_gt"}

// otherDirs returns the folders that may lie beside one of main files.
func (p *pairing) otherDirs(dir string) (dirs []string) {
	segments := strings.Split(filepath.ToSlash(dir), "/")
	for i, segment := range slices.Backward(segments) {
		if p.liesApart && slices.Contains(p.otherFolders, segment) {
			break
		}
		for k := 0; k < len(p.otherFolders) && p.isMainFolder(segment); k++ {
			segments[i] = p.otherFolders[k]
			dirs = append(dirs, filepath.FromSlash(strings.Join(segments, "/")))
		}
		if dirs != nil {
			break
		}
	}
	return dirs
}

func (p *pairing) isMainFolder(name string) bool { return slices.Contains(p.mainFolders, name) }

// folderBeside returns the first of those that has any other file. Two folders of masks are refused, since they may hold other classes.
func (s *search) folderBeside(p *pairing, dir string) (found pairedFolder, _ error) {
	foundDir := ""
	for _, other := range p.otherDirs(dir) {
		folder, err := s.pairedFolder(p, other)
		switch {
		case err != nil || len(folder.others) > 0 && !p.liesApart:
			return folder, err
		case len(folder.others) == 0 || strings.EqualFold(foundDir, other): // some disks know no case
		case foundDir != "":
			return folder, ambiguousPair(foundDir, other, dir)
		default:
			found, foundDir = folder, other
		}
	}
	return found, nil
}

// A pairedFolder has a folder's files of each kind, by stem.
type pairedFolder struct{ mains, others map[string][]storage.Info }

func (s *search) pairedFolder(p *pairing, dir string) (folder pairedFolder, err error) {
	if folder, isKnown := s.pairedFolders[dir]; isKnown {
		return folder, nil
	}
	infos, err := storage.List(s.ctx, dir)
	folder = pairedFolder{map[string][]storage.Info{}, map[string][]storage.Info{}}
	holdsOthers := p.liesApart && p.otherDirs(dir) == nil
	for _, info := range infos {
		switch name, stem := storage.Base(info.Path), stemOf(info.Path); {
		case info.IsDir || info.IsPipe || isHidden(name):
		case holdsOthers && p.isOther(name):
			folder.others[stem] = append(folder.others[stem], info)
		case p.isMain(name):
			folder.mains[stem] = append(folder.mains[stem], info)
		case p.isOther(name):
			folder.others[stem] = append(folder.others[stem], info)
		}
	}
	s.pairedFolders[dir] = folder
	return folder, err
}

// paired keeps the main files among those found, or takes those that a list names, and gives each its partner.
func (s *search) paired(p *pairing, files []File) (_ []File, err error) {
	if len(files) > 0 && files[0].isNamed && hasExtension(".txt")(files[0].Path) {
		if files, err = s.listedFiles(p, files[0].Path); err != nil {
			return nil, err
		}
	}
	files = slices.DeleteFunc(files, func(f File) bool {
		return !p.isMain(f.Path) || p.liesApart && p.otherDirs(storage.Dir(f.Path)) == nil
	})
	var lackOther, lackMain []string
	isSeen, takenBy := map[string]bool{}, map[string]string{}
	for i := range files {
		dir, stem := storage.Dir(files[i].Path), stemOf(files[i].Path)
		own, err := s.pairedFolder(p, dir)
		beside, besideErr := s.folderBeside(p, dir)
		if err = cmp.Or(err, besideErr); err != nil {
			return nil, err
		}
		others := beside.othersFor(stem, own, p)
		if others == nil {
			others = own.others[stem]
		}
		switch {
		case others == nil:
			lackOther = append(lackOther, files[i].Path)
		case len(others) > 1:
			return nil, ambiguousPair(others[0].Path, others[1].Path, files[i].Path)
		case !p.sharesOther && cmp.Or(takenBy[others[0].Path], files[i].Path) != files[i].Path:
			return nil, ambiguousPair(takenBy[others[0].Path], files[i].Path, others[0].Path)
		default:
			files[i].Partner = new(newFile(others[0], storage.Dir(others[0].Path)))
			takenBy[others[0].Path] = files[i].Path
		}
		if !isSeen[dir] {
			isSeen[dir], lackMain = true, slices.Concat(lackMain, own.withoutMain(own, p), own.withoutMain(beside, p))
		}
	}
	s.warnOfUnpaired(lackOther, p.lacksOther)
	s.warnOfUnpaired(lackMain, p.lacksMain)
	return files, nil
}

func ambiguousPair(one, another, partner string) error {
	return &DataError{fmt.Sprintf("%s and %s both go with %s; move one of them away", display.Escape(one), display.Escape(another), display.Escape(partner))}
}

// othersFor returns all that may go with a stem of the main files in a folder.
func (f pairedFolder) othersFor(stem string, ofMains pairedFolder, p *pairing) []storage.Info {
	others := slices.Clip(f.others[stem])
	for _, suffix := range maskSuffixes {
		if p.liesApart && ofMains.mains[stem+suffix] == nil {
			others = append(others, f.others[stem+suffix]...)
		}
	}
	return others
}

func (f pairedFolder) withoutMain(beside pairedFolder, p *pairing) (paths []string) {
	for stem, others := range beside.others {
		hasMain := func(suffix string) bool { return p.liesApart && f.mains[strings.TrimSuffix(stem, suffix)] != nil }
		if f.mains[stem] == nil && !slices.Contains(yoloLists, stem) && !slices.ContainsFunc(maskSuffixes, hasMain) {
			paths = append(paths, others[0].Path)
		}
	}
	return paths
}

func (s *search) warnOfUnpaired(paths []string, words string) {
	if len(paths) > 0 {
		s.options.Warn(fmt.Sprintf("%s %s; the first is %s", display.Count(len(paths), "file"), words, display.Escape(slices.Min(paths))))
	}
}

func (s *search) listedFiles(p *pairing, list string) (files []File, _ error) {
	text, err := storage.ReadFile(s.ctx, list)
	if err != nil {
		return nil, err
	}
	if text, err = textenc.DecodeInput(text, s.input.Encoding); err != nil {
		return nil, &DataError{display.Escape(list) + ": " + err.Error()}
	}
	for number, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", `\`, "/").Replace(string(text)), "\n") {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		places, before := p.listed(storage.Dir(list), line), len(files)
		for i := 0; i < len(places) && len(files) == before; i++ {
			dir := storage.Dir(places[i])
			folder, err := s.pairedFolder(p, dir)
			if err != nil {
				return nil, err
			}
			for _, info := range folder.mains[stemOf(places[i])] {
				if storage.Base(info.Path) == storage.Base(places[i]) {
					files = append(files, newFile(info, dir))
				}
			}
		}
		if len(files) == before {
			return nil, &DataError{fmt.Sprintf("%s:%d: there is no file %s", display.Escape(list), number+1, display.Escape(places[0]))}
		}
	}
	return files, nil
}
