package operators

import (
	"github.com/recordmill/recordmill/internal/operators/pystep"
	"github.com/recordmill/recordmill/internal/python"
	"github.com/recordmill/recordmill/internal/schema"
)

// checkPermission refuses a spec that names Python, unless the user has allowed that. It comes before any file is looked for.
func (p *Program) checkPermission() error {
	if p.Env.AllowsPython {
		return nil
	}
	for _, spec := range p.Env.Spec.BySource() {
		if spec.Input.Python != "" {
			return python.NotAllowed(spec.Position("input.python"), spec.Input.Python)
		}
	}
	for _, step := range p.Env.Spec.Steps {
		if step.Kind == pystep.Kind.Name {
			settings, _ := schema.SettingsOf[*pystep.Settings](step) // it has been compiled
			return python.NotAllowed(step.At.Of("function"), settings.Function)
		}
	}
	return nil
}
