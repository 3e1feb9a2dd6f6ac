// Package inventory turns a cluster's inventory file, and the shared files under it, into labels and annotations.
//
// A lost label makes Argo CD delete workloads, so a file that may hold a mistake is refused.
package inventory

import (
	"fmt"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Inventory is what the files of an inventory give.
type Inventory struct {
	// ClusterName is cluster.name, or empty.
	ClusterName string
	Labels      map[string]string
	Annotations map[string]string
	// Files are those that were read, the weakest first.
	Files []File
	// Sections are those of themes and workloads that some file has, even if empty, in that order.
	Sections []string
	// Omissions say what the files have that gives nothing, or less than their author may expect.
	Omissions []string

	// labelFrom and annotationFrom have the file of each key that the last of Files did not give.
	labelFrom, annotationFrom map[string]*File
	// lists are the keys that would be labels, were they not lists.
	lists []string
	// outlines has one for each entry of defaults, and for the own file.
	outlines []outline
}

// File is one file of an inventory.
type File struct {
	ConfigMap, Key string
	// Own tells the cluster's own file from a layer.
	Own bool
}

// LabelFrom returns the file that gave a label.
func (i Inventory) LabelFrom(key string) (File, bool) {
	return i.fileOf(key, i.Labels, i.labelFrom)
}

// AnnotationFrom returns the file that gave an annotation.
func (i Inventory) AnnotationFrom(key string) (File, bool) {
	return i.fileOf(key, i.Annotations, i.annotationFrom)
}

func (i Inventory) fileOf(key string, values map[string]string, from map[string]*File) (File, bool) {
	if _, given := values[key]; !given || len(i.Files) == 0 {
		return File{}, false
	}
	if file := from[key]; file != nil {
		return *file, true
	}
	return i.Files[len(i.Files)-1], true
}

const (
	clusterSection = "cluster"
	clusterName    = "cluster.name"
	maxNameLength  = 253

	// The maps of bare keys count as sections under these names, so that a typo in their paths is a lost section too.
	labelsAt      = "inventoryRef.labelsAt"
	annotationsAt = "inventoryRef.annotationsAt"
)

var (
	labelSections = []string{"themes", "workloads"}
	sections      = append([]string{clusterSection}, labelSections...)
)

// Parse reads a cluster's own file, alone. The paths that match labelGlobs become labels, as those in a label section do.
func Parse(file []byte, labelGlobs ...string) (Inventory, error) {
	return Merge(&v1alpha1.InventoryReference{Labels: &labelGlobs}, Source{File: File{Own: true}, Text: string(file)})
}

func invalid(format string, args ...any) error {
	return problem.New(v1alpha1.ReasonInventoryInvalid, format, args...)
}

func invalidAt(line int, format string, args ...any) error {
	return invalid("line %d of the inventory: %s", line, fmt.Sprintf(format, args...))
}

// quote shows a key in a message, at a bounded length. Values are never shown.
func quote(key string) string {
	const most = 80
	if len(key) > most {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(key[:most], ""))
	}
	return fmt.Sprintf("%q", key)
}

func list(names []string) string { return problem.List(names, quote) }
