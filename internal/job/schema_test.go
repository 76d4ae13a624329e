package job_test

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"medallion-bot/internal/job"
	"medallion-bot/jobs"
)

var update = flag.Bool("update", false, "rewrite docs/job.schema.json")

const publishedSchema = "../../docs/job.schema.json"

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	if *update {
		if err := os.WriteFile(publishedSchema, job.Schema(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if published, err := os.ReadFile(publishedSchema); !bytes.Equal(published, job.Schema()) {
		t.Errorf("run: go test ./internal/job -run Schema -update (%v)", err)
	}
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(publishedSchema)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(source string) error {
		var document any
		if err := yaml.Unmarshal([]byte(source), &document); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(document)
	}
	sound := []string{everyKey(t)}
	samples, _ := fs.Glob(jobs.Files, "*.yaml")
	for _, name := range samples {
		source, _ := jobs.Files.ReadFile(name)
		sound = append(sound, string(source))
	}
	for _, source := range sound {
		if err := validate(source); err != nil {
			t.Error(err)
		}
	}
	for right, wrong := range map[string]string{"depends_on": "dependson", "scd_type: 2": "scd_type: 4", "type: drift": "type: sql", "kind: Job\n": "",
		"type: date": "type: day"} {
		if validate(strings.Replace(everyKey(t), right, wrong, 1)) == nil {
			t.Errorf("it accepts %q for %q", wrong, right)
		}
	}
}

func TestTheManualsExampleLoads(t *testing.T) {
	manual, err := os.ReadFile("../../docs/jobs.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	wantProblems(t, parse(t, example).Warnings)
}
