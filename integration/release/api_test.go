//go:build release

package release

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

const module = "github.com/recordmill/recordmill"

// A program compiles as long as each fact that it could rely on still holds.
// apidiff cannot judge that: it takes a type that has moved behind an alias for another type.
func TestTheGoAPIOnlyGrows(t *testing.T) {
	now := describe(publicPackages(t, "../.."))
	eachRelease(t, func(t *testing.T, old release) {
		want := describe(publicPackages(t, string(old)))
		if !slices.Contains(want, "specs.Window has the field Size int") {
			t.Fatalf("the release's API is %q", want)
		}
		wantAll(t, "the API", slices.Concat(now, changedFacts), want)
	})
}

// publicPackages reads the compiler's own account of each package that another module can import.
func publicPackages(t *testing.T, dir string) (packages []*types.Package) {
	t.Helper()
	var paths []string
	for line := range strings.Lines(goList(t, dir, "-find", "-f={{.Name}} {{len .GoFiles}} {{.ImportPath}}", "./...")) {
		fields := strings.Fields(line)
		if fields[0] != "main" && fields[1] != "0" && !strings.Contains(fields[2]+"/", "/internal/") {
			paths = append(paths, fields[2])
		}
	}
	files := map[string]string{}
	for line := range strings.Lines(goList(t, dir, append([]string{"-export", "-f={{.ImportPath}} {{.Export}}"}, paths...)...)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[path])
	})
	for _, path := range paths {
		pkg, err := compiled.Import(path)
		rig.Must(t, err)
		packages = append(packages, pkg)
	}
	return packages
}

func goList(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Dir = dir
	cmd.Env = toolEnv
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	return string(out)
}

// An api is what packages offer, a fact a line.
type api struct {
	facts []string
	// names has the name by which a program knows a type, for the path and name that declare it.
	names map[string]string
}

// describe lists the facts about packages that a program can rely on.
func describe(packages []*types.Package) []string {
	a := api{names: map[string]string{}}
	var objects []types.Object
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				objects = append(objects, pkg.Scope().Lookup(name))
			}
		}
	}
	for _, object := range objects {
		if _, isType := object.(*types.TypeName); isType {
			a.names[object.Type().String()] = publicName(object)
			if declared := types.Unalias(object.Type()).String(); strings.Contains(declared, "/internal/") {
				a.names[declared] = publicName(object)
			}
		}
	}
	for _, object := range objects {
		a.addObject(object)
	}
	return a.facts
}

func publicName(object types.Object) string {
	return strings.TrimPrefix(object.Pkg().Path(), module+"/") + "." + object.Name()
}

func (a *api) add(words ...any) {
	a.facts = append(a.facts, strings.TrimSpace(fmt.Sprintln(words...)))
}

func (a *api) addObject(object types.Object) {
	name := publicName(object)
	switch object := object.(type) {
	case *types.Const:
		a.add(name, "is the constant", a.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.add(name, "is a variable", a.spell(object.Type()))
	case *types.Func:
		a.add(name, "is", a.spell(object.Type()))
	case *types.TypeName:
		a.addType(name, object.Type())
	}
}

func (a *api) addType(name string, typ types.Type) {
	if types.Comparable(typ) {
		a.add(name, "is comparable")
	}
	if fields, isStruct := typ.Underlying().(*types.Struct); isStruct {
		a.add(name, "is a struct")
		a.addFields(name, fields)
	} else {
		// An interface is one fact, since a program's own types must have all its methods.
		a.add(name, "is", a.spell(typ.Underlying()))
	}
	for receiver, typ := range map[string]types.Type{name: typ, "*" + name: types.NewPointer(typ)} {
		for method := range types.NewMethodSet(typ).Methods() {
			if method.Obj().Exported() {
				a.add(receiver, "has the method", method.Obj().Name(), a.spell(method.Type()))
			}
		}
	}
}

func (a *api) addFields(name string, fields *types.Struct) {
	for field := range fields.Fields() {
		if field.Exported() {
			a.add(name, "has the field", field.Name(), a.spell(field.Type()))
		}
		if inner, isStruct := field.Type().Underlying().(*types.Struct); isStruct && field.Embedded() {
			a.addFields(name+" by embedding", inner)
		}
	}
}

var declaredName = regexp.MustCompile(regexp.QuoteMeta(module) + `[\w/]*\.\w+`)

// spell writes a type with its public names.
func (a *api) spell(typ types.Type) string {
	if signature, isFunc := typ.(*types.Signature); isFunc {
		params := a.spellAll(signature.Params())
		if signature.Variadic() {
			params += "..."
		}
		return fmt.Sprintf("func(%s) (%s)", params, a.spellAll(signature.Results()))
	}
	return declaredName.ReplaceAllStringFunc(typ.String(), func(declared string) string {
		if name, isPublic := a.names[declared]; isPublic {
			return name
		}
		return declared
	})
}

// spellAll leaves out the names of parameters, which no caller sees.
func (a *api) spellAll(tuple *types.Tuple) string {
	var spelled []string
	for variable := range tuple.Variables() {
		spelled = append(spelled, a.spell(variable.Type()))
	}
	return strings.Join(spelled, ", ")
}
