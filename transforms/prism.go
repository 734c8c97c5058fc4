package transforms

import (
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"

	"github.com/recordmill/recordmill/specs"
)

// checkRunner refuses to let Beam start a Prism of its own, which it does when it has no endpoint.
func checkRunner(name string) error {
	isPrism := strings.TrimSuffix(strings.ToLower(name), "runner") == "prism"
	if !isPrism || *jobopts.Endpoint != "" {
		return nil
	}
	return specs.Problems{{Message: "the runner prism needs Beam's flag --endpoint, the address of a Prism that is " +
		"running: the one that Beam would start listens on every network interface, and runs commands for anyone"}}
}
