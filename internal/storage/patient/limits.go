package patient

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// A refusal is an answer that is worth asking again after, and no sooner than its service has said.
type refusal struct {
	status string
	wait   time.Duration
}

func (r *refusal) Error() string { return "the service answers " + r.status }

// spentLimit matches the Hugging Face Hub's header when no request is left, with the seconds until there are more.
var spentLimit = regexp.MustCompile(`;\s*r=0\s*;\s*t=(\d+)`)

func askedWait(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if match := spentLimit.FindStringSubmatch(header.Get("RateLimit")); match != nil {
		text = match[1]
	}
	if until, err := http.ParseTime(text); err == nil {
		return time.Until(until)
	}
	seconds, _ := strconv.ParseInt(text, 10, 32) // without any, the usual pause will do
	return time.Duration(seconds) * time.Second
}

// awaitLimit waits for up to twice the patience, which covers the Hub's window of five minutes.
func awaitLimit(ctx context.Context, failure error) error {
	refused, ok := errors.AsType[*refusal](failure)
	if !ok {
		return nil
	}
	select {
	case <-time.After(min(refused.wait, 2*Patience())):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
