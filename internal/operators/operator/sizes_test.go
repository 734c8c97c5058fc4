package operator_test

import (
	"testing"

	"github.com/recordmill/recordmill/internal/operators/operator"
)

func TestTasksAreNeitherEmptyNorHuge(t *testing.T) {
	sizes := operator.Sizes{TaskSize: 800}
	for total, most := range map[int64]int64{0: 800, 1600: 800, 1 << 40: 8000} {
		if got := sizes.TaskBytes(total); got < 1 || got > most {
			t.Errorf("of %d bytes a task takes %d, want from 1 to %d", total, got, most)
		}
	}
}

func TestASplitHasTheSameIDInEveryProcess(t *testing.T) {
	var one, other operator.SplitNames
	one.Add("train")
	id := one.Add("test")
	if other.Add("test") != id || other.Of(id) != "test" || one.Of(operator.SplitID("train")) != "train" {
		t.Errorf("test has the id %d, and elsewhere %d", id, other.Add("test"))
	}
}
