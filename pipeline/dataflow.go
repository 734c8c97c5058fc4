package main

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"

	"github.com/recordmill/recordmill/internal/storage/patient"
	"github.com/recordmill/recordmill/internal/support/display"
)

// patientDataflow wraps Beam's runner. It retries a failed poll of the job's state, and it fails
// if a job of the same name is running, which with --async Beam would take for the new one.
const patientDataflow = "Dataflow"

// Beam reports such a clash of names only in its log.
const nameTakenMessage = "Unable to submit job because job with same name"

var isNameTaken atomic.Bool

func init() { beam.RegisterRunner(patientDataflow, runOnDataflow) }

func runOnDataflow(ctx context.Context, p *beam.Pipeline) (beam.PipelineResult, error) {
	result, err := dataflow.Execute(ctx, p)
	if isNameTaken.Swap(false) {
		return nil, errors.New("a job named " + display.Quote(beamValue("job_name")) + " is still running, so nothing was submitted; wait for it, or give another --job_name")
	}
	if !isUnanswered(err) {
		return result, err
	}
	client, clientErr := dataflowlib.NewClient(ctx, beamValue("dataflow_endpoint"))
	for attempt, lastAnswer := 1, time.Now(); clientErr == nil && isUnanswered(err) && time.Since(lastAnswer) < patient.Patience(); attempt++ {
		if patient.Pause(ctx, attempt) != nil {
			break
		}
		asked := time.Now()
		err = dataflowlib.WaitForCompletion(ctx, client, beamValue("project"), beamValue("region"), result.JobID())
		// It waits this long after each answer.
		if time.Since(asked) >= 30*time.Second {
			attempt, lastAnswer = 0, time.Now()
		}
	}
	return result, err
}

func isUnanswered(err error) bool {
	return err != nil && strings.Contains(err.Error(), "failed to get job")
}
