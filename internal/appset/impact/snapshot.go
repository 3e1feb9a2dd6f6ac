package impact

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// bystanders are the clusters whose Secrets a change leaves alone. They are looked up only as they are needed, and
// each answer is kept, so that the states before and after agree even if the cache moves on between them.
type bystanders struct {
	clusters Clusters
	// replaced has the names of the Secrets that the change gives itself.
	replaced sets.Set[string]
	found    map[Destination][]*generate.Cluster
	// listedSecrets and listed are nil until all are needed.
	listedSecrets []*corev1.Secret
	listed        []*generate.Cluster
}

func (b *bystanders) among(secrets []*corev1.Secret) []*generate.Cluster {
	return slices.DeleteFunc(generate.ClustersOf(secrets), func(c *generate.Cluster) bool {
		return b.replaced.Has(c.SecretName())
	})
}

// at takes a Destination's key.
func (b *bystanders) at(key Destination) []*generate.Cluster {
	found, known := b.found[key]
	if known {
		return found
	}
	if key.Server != "" {
		found = b.among(b.clusters.WithServer(key.Server))
	} else {
		found = b.among(b.clusters.WithName(key.Name))
	}
	b.found[key] = found
	return found
}

func (b *bystanders) secrets() []*corev1.Secret {
	if b.listedSecrets == nil {
		all := append([]*corev1.Secret{}, b.clusters.All()...)
		b.listedSecrets = slices.DeleteFunc(all, func(secret *corev1.Secret) bool { return b.replaced.Has(secret.Name) })
	}
	return b.listedSecrets
}

func (b *bystanders) all() []*generate.Cluster {
	if b.listed == nil {
		b.listed = append([]*generate.Cluster{}, generate.ClustersOf(b.secrets())...)
	}
	return b.listed
}

// snapshot is the clusters at one time.
type snapshot struct {
	bystanders *bystanders
	// given are those of the Secrets that the change gives for this time, and Argo CD's own cluster if it has none.
	// The maps index them.
	given            []*generate.Cluster
	bySecret         map[string]*generate.Cluster
	byDestination    map[Destination][]*generate.Cluster
	byNormalizedName map[string][]*generate.Cluster

	// part has, sorted, the clusters that differ at the other time, and those that share a name with one that does.
	part []*generate.Cluster
	// listed is nil until all are needed.
	listed []*generate.Cluster
}

func newSnapshot(others *bystanders, secrets []*corev1.Secret) *snapshot {
	s := &snapshot{
		bystanders:       others,
		given:            generate.ClustersOf(secrets),
		bySecret:         map[string]*generate.Cluster{},
		byDestination:    map[Destination][]*generate.Cluster{},
		byNormalizedName: map[string][]*generate.Cluster{},
	}
	if !generate.HasInCluster(s.given) && len(others.at(Destination{Server: connection.InClusterServer})) == 0 {
		s.given = generate.SortClusters(append(s.given, generate.InCluster()))
	}
	for _, c := range s.given {
		s.bySecret[c.SecretName()] = c
		normalized := template.Normalize(c.Name)
		s.byNormalizedName[normalized] = append(s.byNormalizedName[normalized], c)
		for _, key := range destinationsOf(c) {
			s.byDestination[key] = append(s.byDestination[key], c)
		}
	}
	return s
}

// destinationsOf returns the keys of the destinations that Argo CD takes for a cluster.
func destinationsOf(c *generate.Cluster) []Destination {
	keys := []Destination{{Name: c.Name}, {Server: c.Server}}
	return slices.DeleteFunc(keys, func(key Destination) bool { return key == Destination{} })
}

// focusOn makes the clusters with these names the part.
func (s *snapshot) focusOn(names sets.Set[string]) {
	s.part = nil
	for _, c := range s.given {
		if names.Has(c.Name) {
			s.part = append(s.part, c)
		}
	}
	for name := range names {
		s.part = append(s.part, s.bystanders.at(Destination{Name: name})...)
	}
	generate.SortClusters(s.part)
}

// focusedOn returns the same clusters, with those of some names as the part.
func (s *snapshot) focusedOn(names sets.Set[string]) *snapshot {
	other := *s
	other.focusOn(names)
	return &other
}

// at returns the clusters that Argo CD takes a destination for. The slice is shared.
func (s *snapshot) at(destination Destination) []*generate.Cluster {
	key := destination.key()
	if key == (Destination{}) {
		return nil
	}
	given := s.byDestination[key]
	others := s.bystanders.at(key)
	if len(others) == 0 {
		return given
	}
	return generate.SortClusters(slices.Concat(given, others))
}

// find returns the names of the clusters that a query finds. Only its tests cost as much as the fleet is large.
func (s *snapshot) find(query generate.ClusterQuery) sets.Set[string] {
	names := sets.New[string]()
	for _, name := range query.NormalizedNames {
		for _, c := range s.byNormalizedName[name] {
			names.Insert(c.Name)
		}
		for _, secret := range s.bystanders.clusters.WithNormalizedName(name) {
			names.Insert(clustersecret.Name(secret))
		}
	}
	for _, server := range query.Servers {
		for _, c := range s.at(Destination{Server: server}) {
			names.Insert(c.Name)
		}
	}
	for _, test := range query.Tests {
		for _, c := range s.given {
			if c.Secret() == nil || test(c.Secret().Labels, c.Secret().Annotations) {
				names.Insert(c.Name)
			}
		}
		for _, secret := range s.bystanders.secrets() {
			if test(secret.Labels, secret.Annotations) {
				names.Insert(clustersecret.Name(secret))
			}
		}
	}
	return names
}

// hasSecretFor reports whether a set, which can be nil, may select a cluster that has a Secret.
func (s *snapshot) hasSecretFor(set *generate.Set) bool {
	selected := s.focusedOn(s.find(set.Selected())).part
	return slices.ContainsFunc(selected, func(c *generate.Cluster) bool { return c.Secret() != nil })
}

// has reports whether a cluster of any time is there at this one.
func (s *snapshot) has(c *generate.Cluster) bool {
	isBystander := c.Secret() != nil && !s.bystanders.replaced.Has(c.SecretName())
	return isBystander || s.bySecret[c.SecretName()] != nil
}

// all costs as much as the fleet is large.
func (s *snapshot) all() []*generate.Cluster {
	if s.listed == nil {
		s.listed = generate.SortClusters(slices.Concat(s.given, s.bystanders.all()))
	}
	return s.listed
}

// rest returns all the clusters that are not in the part.
func (s *snapshot) rest() []*generate.Cluster {
	names := namesOf(s.part)
	return slices.DeleteFunc(slices.Clone(s.all()), func(c *generate.Cluster) bool { return names.Has(c.Name) })
}

func namesOf(clusters []*generate.Cluster) sets.Set[string] {
	names := sets.New[string]()
	for _, c := range clusters {
		names.Insert(c.Name)
	}
	return names
}

// with returns the same clusters, but for other versions of some Secrets.
func (s *snapshot) with(replacements map[string]*corev1.Secret) *snapshot {
	secrets := make([]*corev1.Secret, len(s.given))
	for i, c := range s.given {
		secrets[i] = cmp.Or(replacements[c.SecretName()], c.Secret())
	}
	other := newSnapshot(s.bystanders, secrets)
	other.focusOn(namesOf(s.part))
	return other
}
