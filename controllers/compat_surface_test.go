package controllers_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/test/release"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// surface is what one version offers.
type surface struct {
	tree release.Tree
	// goAPI is the path of apidiff's description.
	goAPI string
	// schemas are those of each CRD version and of the chart's values.
	schemas map[string]apiSchema
	// facts are all the rest, such as "fleetcluster status: flag -A".
	facts sets.Set[string]
}

func surfaceOf(tree release.Tree) surface {
	s := surface{tree: tree, goAPI: filepath.Join(GinkgoT().TempDir(), "api"), schemas: map[string]apiSchema{}, facts: sets.New[string]()}
	apidiff(tree.Dir, "-w", s.goAPI, "./api/v1alpha1")
	s.addCRDs()
	s.addChart()
	s.addFlags()
	s.addBehaviour()
	return s
}

// lostIn returns what s offers and next does not.
func (s surface) lostIn(next surface) []string {
	lost := sets.List(s.facts.Difference(next.facts))
	for line := range strings.Lines(apidiff(s.tree.Dir, "-incompatible", s.goAPI, next.goAPI)) {
		lost = append(lost, "Go API: "+strings.Trim(line, "- \n"))
	}
	for name, was := range s.schemas {
		lost = append(lost, was.narrowedIn(next.schemas[name], name+": ")...)
	}
	return lost
}

func (s surface) add(format string, args ...any) { s.facts.Insert(fmt.Sprintf(format, args...)) }

func apidiff(dir string, args ...string) string {
	GinkgoHelper()
	program := filepath.Join(must(testenv.Root()), "bin", "apidiff")
	Expect(program).To(BeARegularFile(), "run 'make bin/apidiff'")
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, GinkgoWriter
	return string(must(cmd.Output()))
}

func readYAML[T any](path string) T {
	GinkgoHelper()
	var value T
	Expect(yaml.Unmarshal(must(os.ReadFile(path)), &value)).To(Succeed())
	return value
}

func (s surface) addCRDs() {
	type crd struct {
		Spec struct {
			Group, Scope string
			Names        struct {
				Kind, Plural string
				ShortNames   []string
			}
			Versions []struct {
				Name                     string
				Served                   bool
				Schema                   struct{ OpenAPIV3Schema apiSchema }
				AdditionalPrinterColumns []struct{ Name string }
			}
		}
	}
	for _, path := range must(filepath.Glob(filepath.Join(s.tree.Dir, "config", "crd", "*_*.yaml"))) {
		spec := readYAML[crd](path).Spec
		for _, version := range spec.Versions {
			name := fmt.Sprintf("CRD %s/%s %s", spec.Group, version.Name, spec.Names.Kind)
			s.schemas[name] = version.Schema.OpenAPIV3Schema
			s.add("%s: plural %s, scope %s, served %t", name, spec.Names.Plural, spec.Scope, version.Served)
			for _, shortName := range spec.Names.ShortNames {
				s.add("%s: short name %s", name, shortName)
			}
			for _, column := range version.AdditionalPrinterColumns {
				s.add("%s: column %s", name, column.Name)
			}
		}
	}
}

func (s surface) addChart() {
	chart := filepath.Join(s.tree.Dir, "charts", "fleetcluster")
	s.addJSON("chart values: ", "", readYAML[any](filepath.Join(chart, "values.yaml")))
	s.schemas["chart schema"] = readYAML[apiSchema](filepath.Join(chart, "values.schema.json")).withoutRequired()
}

var (
	commandList = regexp.MustCompile(`(?s)Available Commands:\n(.*?\n)\n`)
	flagLine    = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)( \S)?`)
)

// addFlags reads the help of a command, and of those below it.
func (s surface) addFlags(command ...string) {
	help := string(must(exec.Command(s.tree.Binary, append(slices.Clone(command), "--help")...).Output()))
	name := strings.Join(append([]string{"fleetcluster"}, command...), " ")
	for _, flag := range flagLine.FindAllStringSubmatch(help, -1) {
		s.add("%s: flag %s (takes a value: %t)", name, flag[2], flag[3] != "")
		if flag[1] != "" {
			s.add("%s: flag %s is %s", name, flag[1], flag[2])
		}
	}
	if list := commandList.FindStringSubmatch(help); list != nil {
		for line := range strings.Lines(list[1]) {
			s.addFlags(append(slices.Clone(command), strings.Fields(line)[0])...)
		}
	}
}

// enumerations are the keys whose values scripts compare with. Other values are data, or text for people.
var enumerations = sets.New("apiVersion", "kind", "verdict", "action", "field", "state", "origin", "reason", "authType")

// addJSON adds the path and type of everything in a decoded document.
func (s surface) addJSON(prefix, key string, value any) {
	s.facts.Insert(prefix, fmt.Sprintf("%s is a %T", prefix, value))
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			s.addJSON(prefix+"."+key, key, member)
		}
	case []any:
		for _, item := range value {
			s.addJSON(prefix+"[]", key, item)
		}
	case string:
		if enumerations.Has(key) {
			s.add("%s = %s", prefix, value)
		}
	}
}
