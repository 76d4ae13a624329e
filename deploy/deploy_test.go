package deploy_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"medallion-bot/deploy"
	"medallion-bot/internal/app"
)

// No container engine or cluster runs these files, so the tests hold them to each other and to the program.

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// setting is the rest of the file's last line that begins with prefix.
func setting(t *testing.T, file, prefix string) string {
	t.Helper()
	found := regexp.MustCompile(`(?m)^`+prefix+`(.*)$`).FindAllStringSubmatch(read(t, file), -1)
	if found == nil {
		t.Fatalf("%s has no line that begins with %q", file, prefix)
	}
	return found[len(found)-1][1]
}

// documents decodes every YAML document of a text.
func documents[T any](t *testing.T, text string) (all []T) {
	t.Helper()
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document T
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		all = append(all, document)
	}
}

// dataDir is where the bot.yaml of `bot init` keeps its state when it lies in folder.
func dataDir(t *testing.T, folder string) string {
	return path.Join(folder, documents[struct {
		DataDir string `yaml:"data_dir"`
	}](t, string(deploy.ExampleConfig))[0].DataDir)
}

func checkGrace(t *testing.T, given time.Duration) {
	t.Helper()
	if given < app.Grace+10*time.Second {
		t.Errorf("the bot is killed after %s, and needs %s and time to record what it stopped", given, app.Grace)
	}
}

func TestTheImageIsNotRootAndKeepsItsData(t *testing.T) {
	if user := setting(t, "Dockerfile", "USER "); !regexp.MustCompile(`^[1-9]\d*:[1-9]\d*$`).MatchString(user) {
		t.Errorf("USER is %s; runAsNonRoot needs a number other than 0", user)
	}
	if got, want := setting(t, "Dockerfile", "VOLUME "), dataDir(t, setting(t, "Dockerfile", "WORKDIR ")); got != want {
		t.Errorf("the volume is %s, and the data is in %s", got, want)
	}
	builder, _, _ := strings.Cut(setting(t, "Dockerfile", "FROM golang:"), "-")
	if needed := setting(t, "../go.mod", "go "); !strings.HasPrefix(needed+".", builder+".") {
		t.Errorf("the image builds with Go %s, and go.mod needs %s", builder, needed)
	}
}

func TestTheBuildContextHasEveryPackageOfTheBot(t *testing.T) {
	included := regexp.MustCompile(`(?m)^!([^/\n]+)`).FindAllStringSubmatch(read(t, "Dockerfile.dockerignore"), -1)
	imports := regexp.MustCompile(`"medallion-bot/([^/"]+)`)
	err := fs.WalkDir(os.DirFS("../internal"), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		for _, used := range imports.FindAllStringSubmatch(read(t, "../internal/"+name), -1) {
			if !slices.ContainsFunc(included, func(line []string) bool { return line[1] == used[1] }) {
				t.Errorf("%s imports from %s, which the build context leaves out", name, used[1])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestComposeKeepsTheDataAndPublishesOnLoopback(t *testing.T) {
	type volume struct{ Type, Target string }
	bot := documents[struct {
		Services map[string]struct {
			Ports   []string
			Volumes []volume
			Grace   time.Duration `yaml:"stop_grace_period"`
		}
	}](t, read(t, "compose.yaml"))[0].Services["bot"]

	checkGrace(t, bot.Grace)
	if want := (volume{"volume", setting(t, "Dockerfile", "VOLUME ")}); !slices.Contains(bot.Volumes, want) {
		t.Errorf("want %v among %v", want, bot.Volumes)
	}
	if want := []string{"127.0.0.1:8080:" + setting(t, "Dockerfile", "EXPOSE ")}; !slices.Equal(bot.Ports, want) {
		t.Errorf("the ports are %v, want %v", bot.Ports, want)
	}
}

func TestKubernetesRunsOnePodOnAClaimedVolume(t *testing.T) {
	type mount struct {
		Name string
		Path string `yaml:"mountPath"`
	}
	set := documents[struct {
		Kind string
		Spec struct {
			Replicas int
			Template struct {
				Spec struct {
					Seconds    int `yaml:"terminationGracePeriodSeconds"`
					Containers []struct {
						Mounts []mount `yaml:"volumeMounts"`
					}
				}
			}
			Claims []struct{ Metadata struct{ Name string } } `yaml:"volumeClaimTemplates"`
		}
	}](t, read(t, "kubernetes.yaml"))[1]

	if set.Kind != "StatefulSet" || set.Spec.Replicas != 1 {
		t.Fatalf("a %s of %d replicas could run a schedule twice", set.Kind, set.Spec.Replicas)
	}
	pod := set.Spec.Template.Spec
	checkGrace(t, time.Duration(pod.Seconds)*time.Second)
	if want := (mount{set.Spec.Claims[0].Metadata.Name, setting(t, "Dockerfile", "VOLUME ")}); !slices.Contains(pod.Containers[0].Mounts, want) {
		t.Errorf("want %v among %v", want, pod.Containers[0].Mounts)
	}
}

func TestTheUnitMayWriteItsDataAndHasTimeToStop(t *testing.T) {
	const unit = "medallion-bot.service"
	if got, want := setting(t, unit, "ReadWritePaths="), dataDir(t, path.Dir(setting(t, unit, "ExecStart=.* --config "))); got != want {
		t.Errorf("it may write to %s, and the data is in %s", got, want)
	}
	grace, err := time.ParseDuration(setting(t, unit, "TimeoutStopSec="))
	if err != nil {
		t.Fatal(err)
	}
	checkGrace(t, grace)
}
