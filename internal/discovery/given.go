package discovery

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// given is all that a set gives a cluster's FleetCluster, but for its name.
type given struct {
	*v1alpha1.FleetCluster
	// origins has what gave each label and annotation, by the name of its field.
	origins map[string]SetField
	// decided has the objectField of each key that a template gives, unsets, or names in its annotationsFrom.
	decided sets.Set[string]
	// lacking are the values that are missing or bad, and whose keys are not decided.
	lacking []value
}

func (s *Set) given(c Cluster) (given, error) {
	if !isObjectName(c.name) || len(validation.IsDNS1123Label(c.FleetCluster.Namespace)) > 0 {
		return given{}, invalid("%s gives a name that no FleetCluster can have; rename it", c.Object)
	}
	// The producer's kubeconfig reaches the hub by an address that does not show it.
	if c.isHub && !slices.Contains(s.rules.AllowInCluster, c.FleetCluster.Namespace) {
		return given{}, problem.New(v1alpha1.ReasonNotAllowed,
			"%s is the hub itself; leave it out with a selector, or start the operator with --allow-in-cluster=%s",
			c.Object, c.FleetCluster.Namespace)
	}
	g, err := s.fillTemplates(c)
	if err != nil {
		return given{}, err
	}
	g.Namespace = c.FleetCluster.Namespace
	g.addKeys(c)
	c.complete(&g.Spec)
	return g, s.checkNamedSecret(c, g)
}

// checkNamedSecret is for an object that names a Secret in another namespace. The admission policy does not see that,
// so it cannot ask whether the set's author may read the Secret.
func (s *Set) checkNamedSecret(c Cluster, g given) error {
	ref := g.Spec.SecretRef
	if ref == nil || c.secretRef.Namespace == "" || ref.Namespace != c.secretRef.Namespace {
		return nil
	}
	return s.checkDiscovery(fmt.Sprintf("the Secret that %s names, in namespace %s,", c.Object, quote(ref.Namespace)))
}

// addKeys adds the object's labels and annotations, the strongest first.
func (g *given) addKeys(c Cluster) {
	for _, v := range c.values {
		switch {
		case v.text != "" && v.from == LabelsFrom:
			g.addLabel(v.key, v.text, v.from)
		case v.text != "":
			g.addAnnotation(v.key, v.text, v.from)
		case !g.decided.Has(v.field()):
			g.lacking = append(g.lacking, v)
		}
	}
	for key, text := range c.labels {
		g.addLabel(key, text, CopyLabels)
	}
	for key, text := range c.annotations {
		g.addAnnotation(key, text, CopyAnnotations)
	}
}

func (g *given) addLabel(key, text string, origin SetField) {
	_, has := g.Labels[key]
	_, inSpec := g.Spec.Labels[key]
	isUnset := g.decided.Has(inLabels+key) && !inSpec
	if has || isUnset {
		return
	}
	metav1.SetMetaDataLabel(&g.ObjectMeta, key, text)
	g.origins[inLabels+key] = origin
}

func (g *given) addAnnotation(key, text string, origin SetField) {
	_, has := g.Spec.Annotations[key]
	if has || g.decided.Has(inSpecAnnotations+key) {
		return
	}
	if g.Spec.Annotations == nil {
		g.Spec.Annotations = map[string]v1alpha1.AnnotationValue{}
	}
	g.Spec.Annotations[key] = v1alpha1.AnnotationValue(text)
	g.origins[inSpecAnnotations+key] = origin
}

func (g given) lacksSecretName() bool {
	return g.Spec.SecretRef != nil && g.Spec.SecretRef.Name == ""
}

// complete adds to a template's spec what the object says. The template wins.
func (c Cluster) complete(spec *v1alpha1.FleetClusterSpec) {
	if c.connection.Server != "" || len(c.connection.CAData) > 0 {
		spec.Connection = cmp.Or(spec.Connection, &v1alpha1.Connection{})
		c.completeConnection(spec.Connection)
	}
	switch {
	case c.Object.Key != "":
		spec.InventoryRef = cmp.Or(spec.InventoryRef, &v1alpha1.InventoryReference{})
		spec.InventoryRef.Name = c.Object.Name
		spec.InventoryRef.Key = c.Object.Key
	case c.needsSecret(spec):
		c.completeSource(spec)
	}
	if c.drain {
		spec.Drain = cmp.Or(spec.Drain, &v1alpha1.Drain{})
		spec.Drain.Active = true
	}
}

func (c Cluster) completeConnection(connection *v1alpha1.Connection) {
	connection.Server = cmp.Or(connection.Server, c.connection.Server)
	connection.TLSServerName = cmp.Or(connection.TLSServerName, c.connection.TLSServerName)
	if len(connection.CAData) == 0 && connection.InsecureSkipTLSVerify == nil {
		connection.CAData = c.connection.CAData
	}
	if !connection.NoProxy {
		connection.ProxyURL = cmp.Or(connection.ProxyURL, c.connection.ProxyURL)
	}
}

// needsSecret is false for a known server with no credential, and for a cloud login to an object that gives only a server.
func (c Cluster) needsSecret(spec *v1alpha1.FleetClusterSpec) bool {
	switch {
	case spec.SecretRef != nil, spec.Auth == nil, spec.Auth.ServiceAccount != nil:
		return true
	case spec.Auth.None != nil:
		return spec.Connection == nil || spec.Connection.Server == ""
	default:
		return c.secretRef.Name != "" || c.connection.Server == ""
	}
}

func (c Cluster) completeSource(spec *v1alpha1.FleetClusterSpec) {
	spec.Context = cmp.Or(spec.Context, c.context)
	spec.SecretRef = cmp.Or(spec.SecretRef, &v1alpha1.SecretReference{})
	if spec.SecretRef.Name != "" {
		return
	}
	spec.SecretRef.Name = c.secretRef.Name
	spec.SecretRef.Namespace = c.secretRef.Namespace
	spec.SecretRef.Key = cmp.Or(spec.SecretRef.Key, c.secretRef.Key)
}
