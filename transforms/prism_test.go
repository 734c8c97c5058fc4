//go:build prism

package transforms_test

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/teststream"

	"github.com/recordmill/recordmill/integration/prism"
)

// Prism runs the graph as a cluster would, and so shows mistakes that the direct runner hides.
func TestOnPrism(t *testing.T) {
	*jobopts.Endpoint = prism.Endpoint(t)
	*jobopts.EnvironmentType = "loopback"
	runners = []string{"prism"}
	t.Cleanup(func() {
		*jobopts.Endpoint, *jobopts.EnvironmentType = "", ""
		runners = []string{"direct"}
	})
	t.Run("Archives", TestMembersFollowTheRulesOfAFolder)
	t.Run("Breach", TestABreachLeavesTheDatasetOnEveryRunner)
	t.Run("Process", TestProcessSendsEachElementToOneOutput)
	t.Run("ReadRecords", TestReadRecordsReadsEveryMatchingFile)
	t.Run("Serialize", TestSerializeSendsEachElementToOneOutput)
	t.Run("SlidingWindows", TestWriteDatasetPutsARecordInEachOfItsWindows)
	t.Run("Stream", writeEachWindowOfAStream)
	t.Run("Sync", TestASyncKeepsTheRecordsOfATopicAndFollowsTheFilesBesideIt)
	t.Run("Topic", TestATopicIsAppendedOnceByPartitionAndOffset)
	t.Run("WriteDataset", TestWriteDatasetIsTheSameOnAnyRunnerAndInAnyOrder)
}

// The direct runner has no test streams.
func writeEachWindowOfAStream(t *testing.T) {
	stream := teststream.NewConfig()
	minute := time.Minute.Milliseconds()
	if err := errors.Join(
		stream.AddElements(1*minute, visitJSON(0), visitJSON(1), "not JSON"),
		stream.AddElements(61*minute, visitJSON(4)),
		stream.AdvanceWatermark(30*minute),
		stream.AddElements(59*minute, visitJSON(2), visitJSON(3)),
		stream.AdvanceWatermark(60*minute),
		stream.AddElements(62*minute, visitJSON(5)),
		stream.AdvanceWatermark(185*minute),
		stream.AddElements(190*minute, visitJSON(6)),
		stream.AdvanceWatermarkToInfinity(),
	); err != nil {
		t.Fatal(err)
	}
	dir := writeVisitWindows(t, "prism", window.NewFixedWindows(time.Hour), func(s beam.Scope) beam.PCollection {
		return teststream.Create(s, stream)
	})
	names := []string{
		"19700101T000000Z-19700101T010000Z", "19700101T010000Z-19700101T020000Z", "19700101T030000Z-19700101T040000Z",
	}
	wantFolders(t, dir, names...)
	for i, ids := range [][2]int{{0, 4}, {4, 6}, {6, 7}} {
		wantVisits(t, filepath.Join(dir, names[i]), "train", visitExamples(t, ids[0], ids[1]))
	}
}
