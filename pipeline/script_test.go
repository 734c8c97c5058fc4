package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"recordmill": main})
}

// withReadySpecs gives a script the repository's specs and sample data.
func withReadySpecs(env *testscript.Env) error {
	env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for _, dir := range []string{"specs", "examples/data"} {
		if err := os.CopyFS(filepath.Join(env.WorkDir, dir), os.DirFS(filepath.Join("..", dir))); err != nil {
			return err
		}
	}
	return nil
}

// exits runs recordmill and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec("recordmill", args[1:]...); err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != args[0] {
		ts.Fatalf("exit code %s, want %s", got, args[0])
	}
}

// runScripts puts a runner's flags, if any, in the place of the argument $RUNNER of exits.
func runScripts(t *testing.T, dir string, runner ...string) {
	const mark = "<runner>"
	setup := func(env *testscript.Env) error {
		env.Setenv("RUNNER", mark)
		env.Setenv("COMMANDS", filepath.SplitList(env.Getenv("PATH"))[0]) // the folder that has recordmill alone
		return withReadySpecs(env)
	}
	onRunner := func(ts *testscript.TestScript, isNegated bool, args []string) {
		if i := slices.Index(args, mark); i >= 0 {
			args = slices.Concat(args[:i], runner, args[i+1:])
		}
		exits(ts, isNegated, args)
	}
	commands := map[string]func(*testscript.TestScript, bool, []string){"exits": onRunner}
	testscript.Run(t, testscript.Params{Dir: dir, Setup: setup, Cmds: commands})
}

func TestScripts(t *testing.T) { runScripts(t, "testdata") }

func writeScript(t *testing.T, dir, name, script string) {
	if err := os.WriteFile(filepath.Join(dir, name+".txtar"), []byte(script), 0o666); err != nil {
		t.Fatal(err)
	}
}

// readySpecs returns those that need only Go. The tests in interop build the others.
func readySpecs() []string {
	paths, _ := fs.Glob(os.DirFS(".."), "specs/*.yaml")
	return slices.DeleteFunc(paths, func(path string) bool {
		text, _ := os.ReadFile("../" + path)
		return bytes.Contains(text, []byte("It needs ffmpeg."))
	})
}

func TestReadySpecsBuild(t *testing.T) {
	dir := t.TempDir()
	for _, path := range readySpecs() {
		writeScript(t, dir, filepath.Base(path), strings.ReplaceAll(`
exits 0 --spec=SPEC --output=a --shuffle
exits 0 --spec=SPEC --output=b --shuffle
! stderr 'INFO|level='
cmp a/manifest.json b/manifest.json
exits 0 verify b
exits 0 --spec=SPEC
exits 0 --spec=SPEC
stdout 'is up to date'
`, "SPEC", path))
	}
	runScripts(t, dir)
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// Every line of a page's sh blocks that calls recordmill on this machine is run, in order.
func TestTheCommandsInTheDocsRun(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	dir := t.TempDir()
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		var commands []string
		for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
			for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", " ")) {
				line = strings.Replace(line, "go run ./pipeline", "recordmill", 1)
				isRemote := strings.Contains(line, "://") || strings.Contains(line, "--endpoint")
				if strings.HasPrefix(line, "recordmill ") && !isRemote && !strings.Contains(line, "--watch") {
					commands = append(commands, line)
				}
			}
		}
		if commands != nil {
			writeScript(t, dir, filepath.Base(page), "exec sh -ex page.sh\n-- page.sh --\n"+strings.Join(commands, ""))
		}
	}
	runScripts(t, dir)
}

func TestTheSpecInTheReadmeBuilds(t *testing.T) {
	text, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	dir, spec := t.TempDir(), regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(text)[1]
	writeScript(t, dir, "readme", "exits 0 --spec=s.yaml\nexits 0 cat out/reviews/1.0.0\nstdout '\"ids\":'\n-- s.yaml --\n"+string(spec))
	runScripts(t, dir)
}
