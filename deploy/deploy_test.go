// Package deploy checks the deployment files against the command and against go.mod.
package deploy

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/specs"
)

// takesValue holds each flag that "help build" or "help beam" lists, and compactTakesValue those of "help compact".
var takesValue, compactTakesValue = map[string]bool{}, map[string]bool{}

func TestMain(m *testing.M) {
	if err := readFlags(); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func readFlags() error {
	dir, err := os.MkdirTemp("", "deploy")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary := filepath.Join(dir, "recordmill")
	build := exec.Command("go", "build", "-o", binary, "../pipeline")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	for topic, flags := range map[string]map[string]bool{"build": takesValue, "beam": takesValue, "compact": compactTakesValue} {
		help, err := exec.Command(binary, "help", topic).Output()
		if err != nil {
			return err
		}
		for _, match := range regexp.MustCompile(`(?m)^  --(\w+)(=?)`).FindAllStringSubmatch(string(help), -1) {
			flags[match[1]] = match[2] != ""
		}
	}
	return nil
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// find returns the first group of each match in a file, of which there must be one.
func find(t *testing.T, path, pattern string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?m)"+pattern).FindAllSubmatch(read(t, path), -1) {
		found = append(found, string(match[1]))
	}
	if len(found) == 0 {
		t.Fatalf("%s has nothing like %s", path, pattern)
	}
	return found
}

func decodeJSON(t *testing.T, path string, into any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(read(t, path)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
}

func checkFlags(t *testing.T, args []string) {
	t.Helper()
	checkAmong(t, takesValue, args)
}

func checkAmong(t *testing.T, flags map[string]bool, args []string) {
	t.Helper()
	if len(args) == 0 {
		t.Error("there are no flags")
	}
	for _, arg := range args {
		name, _, hasValue := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		if needsValue, known := flags[name]; !known || !strings.HasPrefix(arg, "--") {
			t.Errorf("%s is not a flag of the command", arg)
		} else if needsValue && !hasValue {
			t.Errorf("%s needs a value", arg)
		}
	}
}

func TestDockerfileBuildsWithTheModulesGo(t *testing.T) {
	got, want := find(t, "Dockerfile", `golang:(\S+)`)[0], find(t, "../go.mod", `^go (\d+\.\d+)`)[0]
	if got != want {
		t.Errorf("the image has Go %s, and go.mod %s", got, want)
	}
}

func TestImagesStartTheBinaryThatMakeBuilds(t *testing.T) {
	built := find(t, "../Makefile", `RECORDMILL := \$\(CURDIR\)/(\S+)`)[0]
	copies := find(t, "Dockerfile", `^COPY --from=build /src/`+built+` (\S+)`)
	started := slices.Concat(find(t, "Dockerfile", `FLEX_TEMPLATE_GO_BINARY=(\S+)`), find(t, "Dockerfile", `^WORKDIR /data\nENTRYPOINT \["(.+)"\]`))
	if !slices.Equal(copies, started) {
		t.Errorf("the images hold %q and start %q", copies, started)
	}
}

type parameter struct {
	Name, Label, HelpText string
	IsOptional            bool
	Regexes               []string
}

func templateParameters(t *testing.T) []parameter {
	var metadata struct {
		Name, Description string
		Parameters        []parameter
	}
	decodeJSON(t, "dataflow/metadata.json", &metadata)
	return metadata.Parameters
}

func TestTemplateParametersAreFlags(t *testing.T) {
	var args []string
	for _, p := range templateParameters(t) {
		args = append(args, "--"+p.Name+"=value")
		if p.Label == "" || p.HelpText == "" || len(p.Regexes) != 1 {
			t.Fatalf("%s needs a label, a help text and one pattern", p.Name)
		}
		if isBool := regexp.MustCompile(p.Regexes[0]).MatchString("true"); isBool == takesValue[p.Name] {
			t.Errorf("%s: the pattern %s is not of the flag's type", p.Name, p.Regexes[0])
		}
	}
	checkFlags(t, args)
}

func TestScheduledLaunchFitsTheTemplate(t *testing.T) {
	var request struct {
		LaunchParameter struct {
			JobName, ContainerSpecGcsPath string
			Parameters                    map[string]string
			Environment                   struct {
				ServiceAccountEmail, StagingLocation, TempLocation string
				MaxWorkers                                         int
			}
		}
	}
	decodeJSON(t, "dataflow/launch.json", &request)
	given := request.LaunchParameter.Parameters
	for _, p := range templateParameters(t) {
		if value, isGiven := given[p.Name]; (isGiven || !p.IsOptional) && !regexp.MustCompile(p.Regexes[0]).MatchString(value) {
			t.Errorf("%s is %q, want %s", p.Name, value, p.Regexes[0])
		}
		delete(given, p.Name)
	}
	if len(given) > 0 {
		t.Errorf("the template lacks %v", given)
	}
}

func TestFlinkServicesFitEachOther(t *testing.T) {
	var compose struct {
		Services map[string]struct {
			Image                               string
			Command, Entrypoint, Ports, Volumes []string
		}
	}
	if err := yaml.Unmarshal(read(t, "flink/compose.yaml"), &compose); err != nil {
		t.Fatal(err)
	}
	beam := find(t, "../go.mod", `github.com/apache/beam/sdks/v2 v(\S+)`)[0]
	flink := find(t, "flink/compose.yaml", `image: flink:(\d+\.\d+)`)[0]
	for name, want := range map[string]string{"jobserver": "apache/beam_flink" + flink + "_job_server:" + beam, "workers": "apache/beam_go_sdk:" + beam} {
		if got := compose.Services[name].Image; got != want {
			t.Errorf("%s runs %q, want %q", name, got, want)
		}
	}
	for name, service := range compose.Services {
		if len(service.Ports) > 0 {
			t.Errorf("%s publishes a port, and asks for no password", name)
		}
	}
	launcher := compose.Services["recordmill"]
	if len(launcher.Volumes) == 0 || !slices.Equal(launcher.Volumes, compose.Services["workers"].Volumes) {
		t.Fatal("the workers do not see the launcher's files")
	}
	checkFlags(t, launcher.Entrypoint[1:])
	if endpoint := "--endpoint=jobserver:" + find(t, "flink/compose.yaml", `--job-port=(\d+)`)[0]; !slices.Contains(launcher.Entrypoint, endpoint) {
		t.Errorf("the launcher lacks %s", endpoint)
	}
}

func TestTheCronJobsCallBuildAndCompact(t *testing.T) {
	type pod struct{ Containers []struct{ Args []string } }
	type job struct{ Template struct{ Spec pod } }
	calls := map[string][]string{}
	for decoder := yaml.NewDecoder(bytes.NewReader(read(t, "kubernetes/cronjob.yaml"))); ; {
		var object struct {
			Spec struct {
				JobTemplate struct{ Spec job } `yaml:"jobTemplate"`
			}
		}
		if err := decoder.Decode(&object); err == io.EOF {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		for _, container := range object.Spec.JobTemplate.Spec.Template.Spec.Containers {
			calls[container.Args[0]] = container.Args[1:]
		}
	}
	checkFlags(t, calls["build"])
	checkAmong(t, compactTakesValue, calls["compact"][1:])
}

func TestTopicExampleHasASoundSpec(t *testing.T) {
	var config struct{ Data map[string]string }
	if err := yaml.Unmarshal(read(t, "kubernetes/topic.yaml"), &config); err != nil {
		t.Fatal(err)
	}
	if spec, err := specs.Parse([]byte(config.Data["spec.yaml"])); err != nil || !spec.Input.ReadsTopics() || spec.Expect == nil {
		t.Errorf("got %+v, %v", spec, err)
	}
	checkFlags(t, strings.Split(find(t, "kubernetes/topic.yaml", `args: \[build, (.*)\]`)[0], ", "))
}

func TestManualUsesRealFlags(t *testing.T) {
	for _, call := range find(t, "README.md", `^docker .*run .* recordmill (--.*)`) {
		checkFlags(t, strings.Fields(call))
	}
	known := templateParameters(t)
	for _, name := range find(t, "README.md", `--parameters (\w+)=`) {
		if !slices.ContainsFunc(known, func(p parameter) bool { return p.Name == name }) {
			t.Errorf("the template lacks %s", name)
		}
	}
}
