package transforms_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/recordmill/recordmill/internal/engine/upkeep"
	"github.com/recordmill/recordmill/transforms"
)

// expire deletes the messages of the first partition before an offset.
func (p *topicProject) expire(offset int64) {
	p.t.Helper()
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: "events", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}}}
	_, err := request.RequestWith(p.ctx, p.producer)
	p.check(err)
}

func TestASyncKeepsTheRecordsOfATopicAndFollowsTheFilesBesideIt(t *testing.T) {
	for _, runner := range runners {
		p, options := newTopicProject(t, idFeature), transforms.Options{Sync: true, Runner: runner}
		p.spec = strings.Replace(p.spec, p.path, "[data, '"+p.path+"']", 1)
		p.write("a.jsonl", idLines(100, 103))
		p.write("b.jsonl", idLines(200, 203))
		p.send(idMessages(0, 0, 5)...)
		p.build(options)

		p.expire(5)
		p.send(idMessages(0, 5, 7)...)
		p.check(os.Remove(filepath.Join(p.dir, "data/a.jsonl")))
		if result := p.build(options); result.Status != transforms.Synced || result.Change.Removed != 3 || result.Read != 2 {
			t.Errorf("got %+v", result)
		}
		p.has(idRange(200, 203), idRange(0, 7))
	}
}

func TestASyncDoesNotBuildAnewWhatCameFromATopic(t *testing.T) {
	p, options := newTopicProject(t, idFeature+"dedup: true\n"), transforms.Options{Sync: true}
	p.spec = strings.Replace(p.spec, p.path, "[data, '"+p.path+"']", 1)
	p.write("b.jsonl", idLines(100, 101))
	p.send(idMessages(0, 0, 5)...)
	p.build(options)
	p.expire(5)
	p.write("a.jsonl", idLines(4, 6))
	p.build(options)
	p.has(idRange(100, 101), idRange(0, 6))
	p.write("b.jsonl", idLines(100, 102))
	p.fails(options, "cannot be read again")
}

func TestARollbackRestoresTheOffsets(t *testing.T) {
	p := newTopicProject(t, idFeature)
	copying := upkeep.Copy{Options: upkeep.Options{OnSize: func(int64) {}}, Overwrite: true}
	p.send(idMessages(0, 0, 3)...)
	p.build(appending)
	_, err := copying.Run(p.ctx, p.out, p.out+"-frozen")
	p.check(err)
	p.send(idMessages(0, 3, 5)...)
	p.build(appending)
	result, err := copying.Run(p.ctx, p.out+"-frozen", p.out)
	p.check(err)
	if got := result.Manifest.Topics[0].NextOffsets; !slices.Equal(got, []int64{3, 0}) {
		t.Errorf("the offsets are %v", got)
	}
	p.build(appending)
	p.has(idRange(0, 5))
}
