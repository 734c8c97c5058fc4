package container

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// ShardName returns that of one of a split's shards. The total is 0 in a dataset that grows. For Examples it follows TFDS.
func (c *Container) ShardName(dataset, split string, index, total int) string {
	number := fmt.Sprintf("%05d", index)
	if total > 0 {
		width := max(5, len(strconv.Itoa(total)))
		number = fmt.Sprintf("%0*d-of-%0*d", width, index, width, total)
	}
	if c.HoldsExamples() {
		return dataset + "-" + split + "." + c.Name + "-" + number
	}
	return dataset + "-" + split + "-" + number + c.Extension
}

var (
	nameOfExamples = regexp.MustCompile(`^[^-]+-([\w-]+)\.\w+-\d+(-of-\d+)?$`)
	nameOfOthers   = regexp.MustCompile(`^[a-z]\w*-(\w+)-\d{5,}(-of-\d{5,})?\.\w+$`)
)

// OfShard returns the container that a shard's name shows, or nil.
func OfShard(name string) *Container {
	return Find(func(c *Container) bool {
		if c.HoldsExamples() {
			return strings.Contains(name, c.Name) && strings.Contains(name, "."+c.Name+"-") // the first spares most names the joining
		}
		return strings.HasSuffix(name, c.Extension) && nameOfOthers.MatchString(name)
	})
}

// SplitOf returns the split in a name that a build or TFDS would give a shard, or else "".
func SplitOf(name string) string {
	c, pattern := OfShard(name), nameOfExamples
	if c != nil && !c.HoldsExamples() {
		pattern = nameOfOthers
	}
	if parts := pattern.FindStringSubmatch(name); c != nil && parts != nil {
		return parts[1]
	}
	return ""
}
