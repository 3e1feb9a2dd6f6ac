package faults

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// fleet is the test's own account of all that it has declared.
type fleet struct {
	clusters []*cluster
	// url and ca are those of the server that stands in for every cluster.
	url   string
	ca    []byte
	files sourceFiles

	outcomes counter[outcome]
	// violations has the first that a proxy or a cluster has seen.
	violations chan error
	windows    windows
	rollout    *rollout
}

func newFleet(shares []share, files sourceFiles) *fleet {
	f := &fleet{files: files, violations: make(chan error, 1)}
	for _, share := range shares {
		for i := range share.clusters {
			f.clusters = append(f.clusters, &cluster{
				fleet: f, group: share.group, protected: share.group == removals && i == 0,
				key: types.NamespacedName{
					Namespace: cmp.Or(share.group.namespace, namespaces[i%len(namespaces)]), Name: fmt.Sprintf("site%03d", len(f.clusters)),
				},
				servers: map[int]string{}, neverValid: map[int]bool{}, lifetimes: map[int]lifetime{},
				applications: map[string]bool{}, deployments: applicationsOf(share.group.sets),
				account: newAccount(),
			})
		}
	}
	f.rollout = newRollout(f.clusters)
	return f
}

// report ends the run, unless err is nil.
func (f *fleet) report(err error) {
	if err != nil {
		select {
		case f.violations <- err:
		default:
		}
	}
}

func applicationsOf(sets []string) []*application {
	var all []*application
	for _, set := range sets {
		all = append(all, &application{set: set})
	}
	return all
}

var clusterName = regexp.MustCompile(`site\d{3}`)

// named returns the cluster that an object's name or a request's path is about, or nil.
func (f *fleet) named(text string) *cluster {
	name := clusterName.FindString(text)
	if i := slices.IndexFunc(f.clusters, func(c *cluster) bool { return c.key.Name == name }); i >= 0 {
		return f.clusters[i]
	}
	return nil
}

// cluster is one FleetCluster through all its lives. Its source and its inventory have the same key.
type cluster struct {
	key       types.NamespacedName
	history   history
	fleet     *fleet
	group     *group
	protected bool

	// mu is held for a whole operation, so the watcher never sees a write that the timeline lacks.
	mu sync.Mutex
	// timeline is all that was declared since the operator last converged, oldest first.
	timeline []revision
	// servers holds the server that each token was issued for, by serial.
	servers map[int]string
	// neverValid are the serials of tokens that the cluster has rejected from the start.
	neverValid map[int]bool
	// lifetimes are those of the tokens that expire, by serial.
	lifetimes map[int]lifetime
	account   account
	// applications are those that exist, by ApplicationSet.
	applications map[string]bool
	wait         waitState
	// deployments are the Applications of its group's sets, whether they exist or not.
	deployments []*application
	// watched is its Secret as the watcher last saw it, and lost the last that someone else deleted.
	watched, lost *corev1.Secret
	// orphaned is whether the last deletion that met the finalizer was under Orphan.
	orphaned bool
	// unrecorded are the labels that were on the Secret when its record was wiped. Nothing says to prune them.
	unrecorded map[string]string

	// lastWrite is when the operator's latest write to the Secret began, and newestSerial the latest token it wrote.
	lastWrite    time.Time
	newestSerial int
}

func (c *cluster) secretKey() types.NamespacedName {
	return types.NamespacedName{Namespace: c.group.argoCD, Name: clustersecret.SecretName(c.key)}
}

// span bounds the moment at which a write took effect.
type span struct {
	began, ended time.Time
}

// revision is a declaration, and the write that put it in force.
type revision struct {
	declaration
	span
}

// declared returns a copy of what is declared now.
func (c *cluster) declared() declaration {
	d := c.timeline[len(c.timeline)-1].declaration
	for i := range d.labels {
		d.labels[i] = maps.Clone(d.labels[i])
	}
	return d
}

// declareNow puts in force a declaration that takes no write to the hub.
func (c *cluster) declareNow(next declaration) {
	c.timeline = append(c.timeline, revision{next, span{time.Now(), time.Now()}})
}

// everDeclared reports whether a declaration that may have been in force during a span meets a condition.
func (c *cluster) everDeclared(during span, meets func(declaration) bool) bool {
	for i, revision := range c.timeline {
		replaced := i+1 < len(c.timeline) && c.timeline[i+1].ended.Before(during.began)
		if !replaced && revision.began.Before(during.ended) && meets(revision.declaration) {
			return true
		}
	}
	return false
}

// origin is where a label is declared. Later ones win.
type origin int

const (
	inInventory origin = iota
	inMetadata
	inSpec
	origins
)

// damage is what is wrong with an input.
type damage string

const (
	intact  damage = ""
	missing damage = "missing"
	empty   damage = "empty"
	garbled damage = "garbled"
	// cutShort leaves a file that parses, and lacks its last part.
	cutShort damage = "cut short"
	// cutAtKey leaves the key of that part.
	cutAtKey damage = "cut at a key"
	// withToken is an output that holds a credential.
	withToken damage = "with a token"
	// withPlugin and withTokenFile are sources that name a file of the operator's machine.
	withPlugin    damage = "with a plugin"
	withTokenFile damage = "with a tokenFile"
)

func (d damage) isCut() bool { return d == cutShort || d == cutAtKey }

// declaration is a FleetCluster, its source and its inventory at one moment.
type declaration struct {
	living  bool
	suspend bool
	drain   bool
	policy  v1alpha1.DeletionPolicy
	labels  [origins]map[string]string
	scope   scope
	shard   *int32
	waves   []v1alpha1.Wave
	// defaults names a shared inventory.
	defaults   string
	keepLabels []string
	layers     [len(layerNames)]layer
	outputs    [len(outputEntries)]output

	server string
	// serial numbers the source's tokens.
	serial int
	// revoked is the last serial that the cluster has stopped accepting.
	revoked int
	outage  outage
	object  objectState

	source, inventory damage
}

type scope struct {
	project          string
	namespaces       []string
	clusterResources bool
}

func (d declaration) mergedLabels() map[string]string {
	merged := map[string]string{}
	for _, labels := range d.labels {
		maps.Copy(merged, labels)
	}
	return merged
}

func (d declaration) String() string {
	text := fmt.Sprintf("living=%t suspend=%t policy=%q source=%q inventory=%q %s token=%d scope=%v labels=%v drain=%t%v revoked=%d outage=%q object=%q",
		d.living, d.suspend, d.policy, d.source, d.inventory, d.server, d.serial, d.scope, d.labels, d.drain, d.keepLabels, d.revoked, d.outage, d.object)
	if d.layers != (declaration{}).layers {
		text += fmt.Sprint(" layers=", d.layers)
	}
	if d.outputs != (declaration{}).outputs {
		text += fmt.Sprint(" outputs=", d.outputs)
	}
	return text
}
