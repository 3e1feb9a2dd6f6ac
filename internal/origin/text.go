package origin

import (
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

func (f From) String() string {
	switch {
	case f.File.Layer:
		return "layer " + f.File.String()
	case f.File != File{}:
		return "inventory " + f.File.String()
	case f.Object != clustersecret.OutputsRef{}:
		return f.Object.String()
	case f.SetField.ReadsObject():
		return "the object, by the set's " + string(f.SetField)
	case f.SetField == discovery.LastValue:
		return "the set, which keeps its last value"
	case f.SetField == discovery.WholeSpec:
		return "the set"
	case f.SetField != "":
		return "the set's " + string(f.SetField)
	case f.ByHand:
		return string(f.Origin) + ", by hand"
	default:
		return string(f.Origin)
	}
}

func (f File) String() string { return f.ConfigMap + "/" + f.Key }
