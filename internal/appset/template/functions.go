package template

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	texttemplate "text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// stepFunction is put into each loop, and rangeFunction after what each ranges over.
const stepFunction, rangeFunction = "fleetclusterStep", "fleetclusterRange"

// mutators change their first argument in place.
var mutators = []string{"set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"}

const maxTplDepth = 3

// builtins are the functions of text/template that cannot make a value larger.
var builtins = []string{"and", "or", "not", "len", "index", "eq", "ne", "lt", "le", "gt", "ge"}

// impure are functions that Sprig calls hermetic, and that are random or slow, or read the clock.
var impure = []string{
	"ago", "bcrypt", "buildCustomCert", "derivePassword", "durationRound", "encryptAES", "htpasswd", "mustToDate",
	"shuffle", "toDate",
}

// pureFunctions are those of Argo CD's that depend on their arguments alone.
var pureFunctions = sync.OnceValue(func() texttemplate.FuncMap {
	functions := sprig.HermeticTxtFuncMap()
	maps.DeleteFunc(functions, func(name string, _ any) bool {
		return strings.HasPrefix(name, "gen") || strings.HasPrefix(name, "rand") || slices.Contains(impure, name)
	})
	maps.Copy(functions, texttemplate.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": texttemplate.HTMLEscaper, "js": texttemplate.JSEscaper, "urlquery": texttemplate.URLQueryEscaper,
		"keys": sortedKeys, "values": sortedValues,
		"normalize": Normalize, "slugify": slugify,
		"toYaml": toYAML, "fromYaml": fromYAML, "fromYamlArray": fromYAMLArray,
	})
	return functions
})

func isKnownFunction(name string) bool {
	return pureFunctions()[name] != nil || name == "tpl" || slices.Contains(builtins, name)
}

// functionsNamed returns the functions that a template calls, each counting its steps, or false if one cannot be had.
func (r *Renderer) functionsNamed(names []string, missingKey string) (texttemplate.FuncMap, bool) {
	functions := texttemplate.FuncMap{}
	for _, name := range names {
		switch function, pure := pureFunctions()[name]; {
		case functions[name] != nil:
		case pure:
			functions[name] = r.bound(name, function)
		case name == stepFunction:
			functions[name] = func(steps int) (string, error) { return "", r.Steps.Spend(steps) }
		case name == rangeFunction:
			functions[name] = r.payToSort
		case name == "tpl":
			functions[name] = func(text string, data any) (string, error) { return r.tpl(text, data, missingKey) }
		case !slices.Contains(builtins, name):
			return nil, false
		}
	}
	return functions, true
}

// payToSort pays for the keys of a map, which a range sorts even if it ends at once.
func (r *Renderer) payToSort(over any) (any, error) {
	if IsMap(over) {
		return over, r.Steps.Spend(2 * reflect.ValueOf(over).Len())
	}
	return over, nil
}

func (r *Renderer) tpl(text string, data any, missingKey string) (string, error) {
	r.tplDepth++
	defer func() { r.tplDepth-- }()
	if r.tplDepth > maxTplDepth {
		return "", errors.New("tpl calls itself too deeply")
	}
	parsed, err := r.parseGo(text, missingKey)
	if err != nil {
		return "", err
	}
	inner := parsed.whole.template
	if inner == nil || strings.Contains(text, "template") { // It would see the caller's definitions.
		return "", NotEvaluated("it passes tpl what is not known")
	}
	var rendered boundedBuilder
	err = inner.Execute(&rendered, data)
	r.Steps.Charge((len(text) + rendered.Len()) / ParsedBytesPerStep)
	return strings.ReplaceAll(rendered.String(), "<no value>", ""), cmp.Or(err, r.Steps.Err())
}

// sortedKeys and sortedValues pick one of the orders that Sprig's may have.
func sortedKeys(objects ...Object) []string {
	keys := []string{}
	for _, each := range objects {
		keys = append(keys, slices.Sorted(maps.Keys(each))...)
	}
	return keys
}

func sortedValues(of Object) []any {
	values := []any{}
	for _, key := range sortedKeys(of) {
		values = append(values, of[key])
	}
	return values
}

// Normalize makes a name fit for a Kubernetes object.
func Normalize(name string) string {
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, strings.ToLower(name))
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

var separators = regexp.MustCompile(`[-.]+`)

// slugify takes a length (50) and whether to cut between words (true), if given, and then a name.
func slugify(args ...any) string {
	length := 50
	atWord := true
	if len(args) > 1 {
		length = args[0].(int) // The template engine turns a panic into an error.
	}
	if len(args) > 2 {
		atWord = args[1].(bool)
	}
	slug := Normalize(args[len(args)-1].(string))
	if !atWord && length > 0 {
		slug = slug[:min(len(slug), length)]
	}
	slug = strings.Trim(separators.ReplaceAllString(slug, "-"), "-")
	if length <= 0 || len(slug) <= length {
		return slug
	}
	if end := strings.LastIndexByte(slug[:length+1], '-'); end >= 0 {
		return slug[:end]
	}
	return slug[:length]
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func fromYAML(text string) (Object, error) {
	value := Object{}
	err := DecodeYAML([]byte(text), &value)
	return value, err
}

func fromYAMLArray(text string) ([]any, error) {
	values := []any{}
	err := DecodeYAML([]byte(text), &values)
	return values, err
}
