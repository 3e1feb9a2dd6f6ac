package appset

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// withDroppedKeys returns the clusters as they will be, but with each label and annotation that they lose, or nil if none does.
// Comparing the two shows what the loss does, apart from all else that changes with it.
func withDroppedKeys(before, after *fleet) *fleet {
	restored := map[string]*corev1.Secret{}
	for _, is := range after.changed {
		was := before.byID[is.id()]
		if was == nil || was.secret == nil || was.secret == is.secret {
			continue
		}
		old, secret := was.secret, is.secret.DeepCopy()
		labels, annotations := restore(secret.Labels, old.Labels), restore(secret.Annotations, old.Annotations)
		if !maps.Equal(labels, secret.Labels) || !maps.Equal(annotations, secret.Annotations) {
			secret.Labels, secret.Annotations = labels, annotations
			restored[is.id()] = secret
		}
	}
	if len(restored) == 0 {
		return nil
	}
	replaced := func(clusters []*cluster) []*cluster {
		clusters = slices.Clone(clusters)
		for i, c := range clusters {
			if secret := restored[c.id()]; secret != nil {
				clusters[i] = &cluster{secret: secret, name: c.name, server: c.server}
			}
		}
		return clusters
	}
	return &fleet{all: replaced(after.all), changed: replaced(after.changed)}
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
func (p *prediction) markEmptied(has []*application, whole bool) {
	isUpdate := func(change ApplicationChange) bool { return change.Action == Updated }
	if !slices.ContainsFunc(p.effect.Applications, isUpdate) || p.withDroppedKeys() == nil {
		return
	}
	withKeys, err := p.generateAt(moment{p.to.set, p.withDroppedKeys(), p.to.git}, whole)
	manifests := map[string]object{}
	for _, a := range withKeys {
		manifests[a.name] = a.manifest
	}
	emptied := map[string]bool{}
	for _, a := range has {
		emptied[p.show(a.name)] = emptied[p.show(a.name)] || err != nil || leavesEmpty(manifests[a.name], a.manifest)
	}
	for i, change := range p.effect.Applications {
		p.effect.Applications[i].Emptied = isUpdate(change) && emptied[change.Name]
	}
}

// missingValue is how templates spell a key that is not there.
var missingValue = regexp.MustCompile(`(?i)<no value>|%!.\(<nil>\)|<nil>|\bnull\b|\{\{[^{}]*\}\}`)

// leavesEmpty reports whether some field loses text and gains none. One that falls back on a default gains some.
func leavesEmpty(with, without object) bool {
	texts := map[string]string{}
	flatten("", without, func(path string, value any) { texts[path] = fmt.Sprint(value) })
	emptied := false
	flatten("", with, func(path string, value any) {
		if was, is := fmt.Sprint(value), texts[path]; was != is {
			emptied = emptied || isOpaque(is) || hasMoreMissing(is, was) || isSubsequence(is, was)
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
