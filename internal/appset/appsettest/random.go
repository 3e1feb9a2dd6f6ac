package appsettest

import (
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

// Object is free-form JSON.
type Object = map[string]any

// Random draws sets, clusters and trees from one small vocabulary, so that they often meet.
type Random struct {
	*rand.Rand
	goTemplate bool
}

// NewRandom draws the same for the same seed.
func NewRandom(seed uint64) *Random { return &Random{Rand: rand.New(rand.NewPCG(seed, 0))} }

// OneIn is true about once in n.
func (r *Random) OneIn(n int) bool { return r.IntN(n) == 0 }

func pick[T any](r *Random, from ...T) T { return from[r.IntN(len(from))] }

// some returns at least one, in order.
func some[T any](r *Random, from ...T) []T {
	kept := r.IntN(len(from))
	var chosen []T
	for i, each := range from {
		if i == kept || r.OneIn(2) {
			chosen = append(chosen, each)
		}
	}
	return chosen
}

var (
	clusterNames = []string{"alpha", "beta", "Gamma.1", "hub"}
	environments = []string{"dev", "prod"}
	apps         = []string{"web", "db", "Queue_2"}
)

// Clusters returns a few cluster Secrets.
func (r *Random) Clusters() []*corev1.Secret {
	var secrets []*corev1.Secret
	for _, name := range some(r, clusterNames...) {
		secrets = append(secrets, r.Cluster(name))
	}
	return secrets
}

// Cluster returns a cluster Secret with random metadata. The one named hub is Argo CD's own.
func (r *Random) Cluster(name string) *corev1.Secret {
	metadata := []string{"env=" + pick(r, environments...)}
	optional := []string{
		"tier=" + pick(r, "gold", "free"), "addon-web=" + pick(r, "true", "v2"), "addon-db=true",
		"@team=" + pick(r, "red", "Blue Team"), "@example.com/apps=[{app: web}, {app: db}]",
	}
	for _, pair := range optional {
		if !r.OneIn(3) {
			metadata = append(metadata, pair)
		}
	}
	secret := Cluster(name, metadata...)
	if name == "hub" {
		secret.Data["server"] = []byte(connection.InClusterServer)
	} else if r.OneIn(8) {
		secret.Data["server"] = append(secret.Data["server"], '/')
	}
	if r.OneIn(4) {
		secret.Data["project"] = []byte("tenants")
	}
	return secret
}

// Files returns a Git tree.
func (r *Random) Files() Files {
	files := Files{"README.md": "# Fleet", "apps/.hidden/config.yaml": "app: hidden"}
	for _, app := range apps {
		for _, directory := range []string{"apps/" + app, "envs/dev/" + app, "envs/prod/" + app, "apps/" + app + "/extra"} {
			if r.OneIn(2) {
				files[directory+"/config.yaml"] = r.AppFile(app)
			}
		}
	}
	for _, name := range some(r, clusterNames...) {
		files["clusters/"+name+".yaml"] = r.ClusterFile(name)
	}
	files["lists/all.json"] = pick(r, `[{"app": "web", "ns": "one"}, {"app": "db", "ns": "two", "replicas": 1e7}]`, `[{"app": "web", "ns": null}]`, `[]`, ``)
	return files
}

// AppFile returns a file that describes an application.
func (r *Random) AppFile(app string) string {
	return "app: " + app + pick(r, "", "", "-2") + "\nns: " + pick(r, "one", "two") + "\nenv: " + pick(r, environments...) + "\n" +
		pick(r, "", "replicas: 3\n", "prune: true\n", "name: "+app+"\n", "values: {zone: git}\n", "chart: {version: 1.5, repos: [a, b]}\n")
}

// ClusterFile returns a file that describes a cluster.
func (r *Random) ClusterFile(name string) string {
	return "server: " + Server(name) + "\ncluster: {name: " + name + pick(r, "", "", "-2") + "}\n" +
		"ns: " + pick(r, "one", "two") + "\n" + pick(r, "", "name: other\n", "values: {zone: file}\n")
}
