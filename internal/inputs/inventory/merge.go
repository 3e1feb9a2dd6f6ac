package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// maxTotalSize bounds the time that one cluster's files take.
const maxTotalSize = 1 << 20

// Source is a file to merge.
type Source struct {
	File File
	// Name is what messages call it.
	Name string
	Text string

	// keyFrom is the label that picks it, and picked is that label's value.
	keyFrom, picked string
	// missing and ambiguous say why there is no text. omission is worth saying even if the layer is optional.
	missing, ambiguous error
	omission           string
	// root is the tree of the own file, once that is parsed.
	root *yamlfile.Node
}

func (s *Source) tree() (*yamlfile.Node, error) {
	if !s.File.Own {
		return layerCache.parser(s.Text)()
	}
	if s.root != nil {
		return s.root, nil
	}
	root, err := parse(s.Text)
	if err == nil {
		s.root = root
	}
	return root, err
}

func (s *Source) named(err error) error {
	if s.Name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.Name, err)
}

func filesOf(sources []Source) []File {
	var files []File
	for _, source := range sources {
		if source.missing == nil && source.ambiguous == nil {
			files = append(files, source.File)
		}
	}
	return files
}

// Merge lays files over each other, the weakest first, and reads them as ref says.
// Its errors have the reason InventoryInvalid.
func Merge(ref *v1alpha1.InventoryReference, sources ...Source) (Inventory, error) {
	m := merger{ref: ref, later: map[string]cover{}, Inventory: Inventory{Files: filesOf(sources)}}
	if ref.LabelsAt != "" && ref.LabelsAt == ref.AnnotationsAt {
		return Inventory{}, invalid("inventoryRef.labelsAt and inventoryRef.annotationsAt name the same map; give each its own")
	}
	// The strongest comes first, so that nothing has to be taken out again.
	for i := range slices.Backward(sources) {
		if err := m.add(&sources[i]); err != nil {
			return Inventory{}, sources[i].named(err)
		}
	}
	slices.Reverse(m.outlines)
	for _, section := range labelSections {
		if m.has(section) {
			m.Sections = append(m.Sections, section)
		}
	}
	m.Omissions = append(m.Omissions, m.omissions()...)
	return m.Inventory, nil
}

// merger puts each file under those that it has already.
type merger struct {
	Inventory
	ref *v1alpha1.InventoryReference
	// later is what the files so far hide of the next, by path.
	later    map[string]cover
	unusable []string
	size     int
}

func (m *merger) add(source *Source) error {
	if source.missing != nil {
		m.outlines = append(m.outlines, outlineOf(source, &flattener{}))
		if source.omission != "" {
			m.Omissions = append(m.Omissions, source.omission)
		}
		return nil
	}
	root, err := source.tree()
	if err != nil {
		return err
	}
	m.size += len(source.Text)
	if m.size > maxTotalSize {
		return invalid("the inventory's files come to more than %d KiB; remove what is not needed", maxTotalSize>>10)
	}
	flat, err := flatten(root, m.ref, source.File.Own, m.later)
	if err != nil {
		return err
	}

	for path, cover := range flat.covers {
		m.later[path] = max(m.later[path], cover)
	}
	m.ClusterName = cmp.Or(m.ClusterName, flat.name)
	m.lists = append(m.lists, flat.lists...)
	m.unusable = append(m.unusable, flat.unusable...)
	m.outlines = append(m.outlines, outlineOf(source, flat))
	if m.Labels == nil {
		m.Labels = flat.labels
		m.Annotations = flat.annotations
		return nil
	}
	file := new(source.File)
	m.labelFrom = fill(m.Labels, flat.labels, m.labelFrom, file)
	m.annotationFrom = fill(m.Annotations, flat.annotations, m.annotationFrom, file)
	// The record on the Secret, which is an annotation, repeats the labels.
	return cmp.Or(checkSize("annotations", m.Annotations), checkSize("labels", m.Labels))
}

// fill adds the keys of a weaker file that values lacks, and returns from with that file for each.
func fill(values, weaker map[string]string, from map[string]*File, file *File) map[string]*File {
	if from == nil {
		from = make(map[string]*File, len(weaker))
	}
	for key, value := range weaker {
		if _, has := values[key]; !has {
			values[key] = value
			from[key] = file
		}
	}
	return from
}

func checkSize(what string, values map[string]string) error {
	if apivalidation.ValidateAnnotationsSize(values) != nil {
		return invalid("the inventory's %s come to more than the %d KiB that Kubernetes allows; move large values elsewhere",
			what, apivalidation.TotalAnnotationSizeLimitB>>10)
	}
	return nil
}

func (m *merger) omissions() (notes []string) {
	labelGlobs := m.ref.LabelGlobs()
	if len(m.unusable) > 0 {
		notes = append(notes, "the inventory is read without "+problem.Names(m.unusable)+", as no annotation can have such a key")
	}
	if len(m.lists) > 0 {
		notes = append(notes, "no label can hold a list, so the inventory makes an annotation of "+list(m.lists))
	}
	for _, section := range []string{labelsAt, annotationsAt} {
		if path := pathOf(m.ref, section); path != "" && !m.has(section) {
			notes = append(notes, fmt.Sprintf("the inventory has no map %s, which %s names", quote(path), section))
		}
	}
	for _, o := range m.outlines {
		if file, given := m.LabelFrom(o.KeyFrom); given && !file.Own && o.Missing && o.picked == "" {
			notes = append(notes, fmt.Sprintf("the label %s comes from a layer, and so picks no file of %s; "+
				"set it on the FleetCluster or in the cluster's own file", quote(o.KeyFrom), o.name))
		}
	}
	if len(m.Labels) == 0 && len(labelGlobs) == 0 && len(m.Sections) == 0 && m.ref.LabelsAt == "" {
		notes = append(notes, "the inventory gives no label, as it has neither themes nor workloads; "+
			"to make labels of other paths, name them in inventoryRef.labels")
	}
	if len(labelGlobs) == 0 {
		return notes
	}
	paths := slices.AppendSeq(slices.Clone(m.lists), maps.Keys(m.Labels))
	unmatched := slices.DeleteFunc(slices.Clone(labelGlobs), func(labelGlob string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return glob.Matches(path, labelGlob) })
	})
	if len(unmatched) > 0 {
		notes = append(notes, "no value of the inventory has a path that matches "+list(unmatched)+" in inventoryRef.labels")
	}
	return notes
}
