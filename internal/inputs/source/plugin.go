package source

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// pluginSettings are the variables and the flags of a source's exec, and which of them a cloud login has taken.
type pluginSettings struct {
	all   []pluginSetting
	taken sets.Set[string]
}

type pluginSetting struct{ name, value string }

// settingName matches the names that a message may show. Anything else may be a value.
var settingName = regexp.MustCompile(`^(-[a-zA-Z]|--[a-z][-a-z_]{1,40}|[A-Z][A-Z_]{1,60})$`)

func settingsOf(exec connection.Exec) *pluginSettings {
	settings := &pluginSettings{taken: sets.New[string]()}
	for _, name := range slices.Sorted(maps.Keys(exec.Env)) {
		if !strings.HasPrefix(name, "-") {
			settings.all = append(settings.all, pluginSetting{name, exec.Env[name]})
		}
	}
	for i, arg := range exec.Args {
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(exec.Args) {
			value = exec.Args[i+1]
		}
		if strings.HasPrefix(name, "-") {
			settings.all = append(settings.all, pluginSetting{name, value})
		}
	}
	return settings
}

// take returns the last value of a flag or a variable of any of these names.
func (p *pluginSettings) take(names ...string) (value string) {
	p.taken.Insert(names...)
	for _, setting := range p.all {
		if slices.Contains(names, setting.name) {
			value = setting.value
		}
	}
	return value
}

// untaken names the other settings.
func (p *pluginSettings) untaken() string {
	names := sets.New[string]()
	for _, setting := range p.all {
		switch {
		case p.taken.Has(setting.name):
		case settingName.MatchString(setting.name):
			names.Insert(setting.name)
		default:
			names.Insert("(name withheld)")
		}
	}
	return problem.Names(names.UnsortedList())
}
