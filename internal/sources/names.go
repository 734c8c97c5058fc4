package sources

import (
	"path"
	"slices"
	"strings"
)

// These tell data from what else a folder holds, by name alone.

var toolFolders = []string{"_temporary", "_delta_log", "_spark_metadata", "__MACOSX", "__pycache__"}

func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains(toolFolders, name)
}

// isMarker knows the files that tools leave beside data. A name such as _DSC0001.JPG is data.
func isMarker(name, readyMarker string) bool {
	return name == readyMarker || strings.HasPrefix(name, "_") && path.Ext(name) == "" ||
		strings.HasSuffix(name, "_$folder$") || strings.HasPrefix(name, "~$") || name == "Thumbs.db" || name == "desktop.ini"
}

func isNote(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	stem := strings.TrimSuffix(strings.ToLower(name), ".txt")
	return extension == ".md" || extension == ".yaml" || extension == ".yml" || stem == "readme" || stem == "license"
}

func isShard(name string) bool { return strings.Contains(name, ".tfrecord-") }
