package outputs_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

type pairs = map[string]string

// object takes the inside of an entry in YAML, and its object's data, which is nil if that does not exist.
func object(entry string, data pairs) outputs.Object {
	o := outputs.Object{Exists: data != nil, Data: map[string][]byte{}}
	if err := yaml.UnmarshalStrict([]byte("{"+entry+"}"), &o.Entry); err != nil {
		panic(err)
	}
	for key, value := range data {
		o.Data[key] = []byte(value)
	}
	return o
}

func objects(all ...outputs.Object) []outputs.Object { return all }

func TestResolve(t *testing.T) {
	const (
		network  = "configMapRef: {name: network}"
		other    = "configMapRef: {name: other}"
		optional = network + ", optional: true"
		named    = "secretRef: {name: terraform}, keys: [role]"
		missing  = v1alpha1.ReasonValueMissing
		invalid  = v1alpha1.ReasonValueInvalid
	)
	both := pairs{"vpc": "v", "zone": "z"}
	many := pairs{}
	for i := range 257 {
		many["k"+strconv.Itoa(i)] = "v"
	}
	for name, test := range map[string]struct {
		before, now  []outputs.Object
		want         pairs
		reason, says string
	}{
		"a later entry wins, and only named keys are taken": {
			now: objects(object(network+", prefix: aws_", both), object(other, pairs{"aws_vpc": "later"}),
				object(named, pairs{"role": "r\n", "private": "p"})),
			want: pairs{"aws_vpc": "later", "aws_zone": "z", "role": "r"},
		},
		"an optional object and an optional key can be absent": {
			now: objects(object(optional, nil), object(named+", optional: true", pairs{"role": ""})),
		},
		"an object is missing":      {now: objects(object(network, nil)), reason: missing, says: "ConfigMap network does not exist"},
		"an object is still empty":  {now: objects(object(network, pairs{})), reason: missing, says: "has no data"},
		"a named key is missing":    {now: objects(object(named, both)), reason: missing, says: "Secret terraform has no value for role"},
		"an unnamed value is blank": {now: objects(object(network, pairs{"vpc": " \n"})), reason: missing, says: "no value for vpc"},
		"an unnamed key vanishes, and the others flow": {
			before: objects(object(network, both)), now: objects(object(network, pairs{"zone": "new"})),
			want: pairs{"vpc": "v", "zone": "new"}, reason: missing, says: "no value for vpc; any last value is kept",
		},
		"an optional object vanishes": {
			before: objects(object(optional, both)), now: objects(object(optional, nil)),
			want: both, reason: missing, says: "is to give vpc, zone",
		},
		"a vanished value does not fall back to an earlier entry's": {
			before: objects(object(other, pairs{"vpc": "weak"}), object(network, both)),
			now:    objects(object(other, pairs{"vpc": "weak"}), object(network, pairs{"zone": "z"})),
			want:   both, reason: missing, says: "ConfigMap network",
		},
		"a value moves to an earlier entry": {
			before: objects(object(other, pairs{"a": "a"}), object(network, both)),
			now:    objects(object(other, pairs{"vpc": "v", "a": "a"}), object(network, pairs{"zone": "z"})),
			want:   pairs{"a": "a", "vpc": "v", "zone": "z"},
		},
		"a typo in the object's name": {
			before: objects(object(network, both)), now: objects(object(other, nil)),
			want: both, reason: missing, says: "ConfigMap other does not exist",
		},
		"a typo in an optional object's name": {
			before: objects(object(optional, both)), now: objects(object(other+", optional: true", nil)),
			want: both, reason: missing, says: "ConfigMap other does not exist",
		},
		"a typo in keys": {
			before: objects(object(network+", keys: [vpc, zone]", both)), now: objects(object(network+", keys: [vcp, zone]", both)),
			want: both, reason: missing, says: "no value for vcp; in case that is a typo, the cluster keeps vpc",
		},
		"a typo in an optional entry's keys": {
			before: objects(object(optional+", keys: [vpc]", both)), now: objects(object(optional+", keys: [vcp]", both)),
			want: pairs{"vpc": "v"}, reason: missing, says: "the cluster keeps vpc",
		},
		"an empty value that is overridden is not missed": {
			now:  objects(object(network, pairs{"vpc": "", "pinned": ""}), object(other, both)),
			want: both,
		},
		"an object cannot be read": {
			before: objects(object(network, both)), now: objects(outputs.Object{Entry: object(network, nil).Entry, Err: errors.New("timeout")}),
			want: both, says: "timeout",
		},
		"a key is left out on purpose": {
			before: objects(object(network, both)), now: objects(object(network+", keys: [zone]", pairs{"zone": "z"})),
			want: pairs{"zone": "z"},
		},
		"an entry is removed beside one that is absent": {
			before: objects(object(other, both), object(optional, nil)), now: objects(object(optional, nil)),
		},
		"the prefix is removed": {
			before: objects(object(network+", prefix: aws_", both)), now: objects(object(network, both)), want: both,
		},
		"a value becomes a credential": {
			before: objects(object(network, both)), now: objects(object(network, pairs{"vpc": "the-own-token", "zone": "z"})),
			want: both, reason: invalid, says: "key vpc of ConfigMap network holds the cluster's own credential",
		},
		"a key would make another tool copy the Secret": {
			now:    objects(object(optional+", prefix: replicator.v1.mittwald.de/", pairs{"replicate-to": "*"})),
			reason: invalid, says: "another tool acts on",
		},
		"no annotation can have the key": {now: objects(object(network, pairs{".env": "x"})), reason: invalid, says: "cannot be the key"},
		"a value is binary":              {now: objects(object(network, pairs{"a": "\x00\x01"})), reason: invalid, says: "is not text"},
		"a value is encrypted":           {now: objects(object(network, pairs{"a": "ENC[AES256"})), reason: invalid, says: "SOPS"},
		"there are too many keys":        {now: objects(object(network, many)), reason: invalid, says: "at most 256 keys"},
		"a value is too large": {
			before: objects(object(network, both)), now: objects(object(network, pairs{"vpc": strings.Repeat("x", 1<<20)})),
			want: both, reason: invalid, says: "64 KiB",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			cluster := outputs.Cluster{TokensAndPasswords: []string{"the-own-token"}, SpecAnnotations: pairs{"pinned": "x"}}
			cluster.Last = outputs.Resolve(test.before, cluster).Metadata
			for _, object := range test.before {
				cluster.Entries = append(cluster.Entries, clustersecret.OutputsRefOf(object.Entry))
			}
			for range 2 { // Its own result changes nothing.
				result := outputs.Resolve(test.now, cluster)
				g.Expect(result.Annotations).To(Or(Equal(test.want), And(BeEmpty(), HaveLen(len(test.want)))))
				g.Expect(problem.Reason(result.Err)).To(Equal(test.reason))
				if test.says == "" {
					g.Expect(result.Err).NotTo(HaveOccurred())
				} else {
					g.Expect(result.Err).To(MatchError(ContainSubstring(test.says)))
				}
				cluster.Last = result.Metadata
			}
		})
	}
}

func TestAValueThatHasBecomeTheCredentialIsNotKept(t *testing.T) {
	now := objects(object("configMapRef: {name: network}", pairs{"copy": "the-next-token"}))
	last := outputs.Resolve(now, outputs.Cluster{}).Metadata
	cluster := outputs.Cluster{Last: last, TokensAndPasswords: []string{"the-next-token"}}
	NewWithT(t).Expect(outputs.Resolve(now, cluster).Annotations).To(BeEmpty())
}
