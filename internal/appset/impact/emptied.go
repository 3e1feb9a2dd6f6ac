package impact

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// dropped is the labels and annotations that clusters lose.
type dropped struct {
	keys generate.Keys
	// restored is the clusters as they will be, but with those keys.
	// Comparing the two shows what the loss does, apart from all else that changes with it.
	restored *snapshot
}

func findDropped(before, after *snapshot) dropped {
	secrets := map[string]*corev1.Secret{}
	for _, is := range after.part {
		was := before.bySecret[is.SecretName()]
		if was == nil || was.Secret() == nil {
			continue
		}
		secret := *is.Secret()
		secret.Labels = restore(secret.Labels, was.Secret().Labels)
		secret.Annotations = restore(secret.Annotations, was.Secret().Annotations)
		secrets[secret.Name] = &secret
	}
	restored := after.with(secrets)
	var keys []generate.Keys
	for name := range secrets {
		keys = append(keys, generate.ChangedKeys(restored.bySecret[name], after.bySecret[name]))
	}
	return dropped{keys: generate.Union(keys), restored: restored}
}

// restore takes a value that becomes empty for one that is dropped.
func restore(values, old map[string]string) map[string]string {
	restored := map[string]string{}
	maps.Copy(restored, values)
	for key, value := range old {
		if values[key] == "" && value != "" {
			restored[key] = value
		}
	}
	return restored
}

// markEmptied finds the updates in which a dropped key leaves a value empty.
func (j *judgement) markEmptied() {
	isUpdate := func(f *finding) bool { return f.Action == Updated }
	if !slices.ContainsFunc(j.findings, isUpdate) || !j.to.set.Reads(j.dropped().keys) {
		return
	}
	withKeys, err := j.generate(moment{j.to.set, j.dropped().restored, j.to.git})
	byName := map[string][]*application{}
	for _, a := range withKeys {
		byName[a.Name] = append(byName[a.Name], a)
	}
	for _, f := range j.findings {
		if isUpdate(f) {
			f.Emptied = err != nil || j.isEmptied(f.is, byName[f.is.Name])
		}
	}
}

// isEmptied compares an application with those of its name that have the dropped keys, and prefers its own cluster's.
func (j *judgement) isEmptied(is *application, withKeys []*application) bool {
	isOthers := func(a *application) bool { return j.clusterOf(a) != j.clusterOf(is) }
	own := slices.DeleteFunc(slices.Clone(withKeys), isOthers)
	losesText := func(a *application) bool { return leavesEmpty(a.Manifest, is.Manifest) }
	return slices.ContainsFunc(orElse(own, withKeys), losesText)
}

// missingValue is how templates spell a key that is not there.
var missingValue = regexp.MustCompile(`(?i)<no value>|%!.\(<nil>\)|<nil>|\bnull\b|\{\{[^{}]*\}\}`)

// leavesEmpty reports whether some field loses text and gains none. One that falls back on a default gains some.
func leavesEmpty(with, without template.Object) bool {
	texts := map[string]string{}
	template.Flatten("", without, func(path string, value any) { texts[path] = fmt.Sprint(value) })
	emptied := false
	template.Flatten("", with, func(path string, value any) {
		was := fmt.Sprint(value)
		is := texts[path]
		if was != is {
			emptied = emptied || template.IsOpaque(is) || hasMoreMissing(is, was) || isSubsequence(is, was)
		}
	})
	return emptied
}

func hasMoreMissing(text, than string) bool {
	return len(missingValue.FindAllStringIndex(text, -1)) > len(missingValue.FindAllStringIndex(than, -1))
}

func isSubsequence(short, long string) bool {
	for i := 0; i < len(long) && short != ""; i++ {
		if long[i] == short[0] {
			short = short[1:]
		}
	}
	return short == ""
}
