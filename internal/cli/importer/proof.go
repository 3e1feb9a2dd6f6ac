package importer

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// prove runs the operator's own code on an adoption. If the Secret keeps its meaning, it returns the flags that this took,
// and what the operator would leave out of the source.
func prove(fc *v1alpha1.FleetCluster, source map[string][]byte, secret *corev1.Secret, now time.Time) (flags, omissions []string, err error) {
	permits := permitsFor(fc, secret)
	rules := rulesWith(permits, secret.Namespace)
	conn, omissions, err := rules.Connect(fc, source)
	decision := rules.Preview(registration.Observation{
		FleetCluster: fc, Inputs: registration.Inputs{Connection: conn, ConnectionErr: err}, Current: secret, Now: now,
	})
	if err := decision.Err(); err != nil {
		return nil, nil, errors.New("the operator would refuse it: " + inTermsOfSecret(err.Error()))
	}
	if err := checkSchema(fc); err != nil {
		return nil, nil, err
	}
	if changed := changesOfMeaning(secret, decision.Secret); len(changed) > 0 {
		return nil, nil, errors.New("adoption would change its " + strings.Join(changed, " and ") +
			"; fix the Secret, or write the FleetCluster by hand to accept that")
	}

	for i, permit := range permits {
		if _, _, err := rulesWith(slices.Concat(permits[:i], permits[i+1:]), secret.Namespace).Connect(fc, source); err != nil {
			flags = append(flags, permit.flag)
		}
	}
	return flags, omissions, nil
}

var (
	// specField matches a field of a FleetCluster, which whoever runs import has no way to set.
	specField    = regexp.MustCompile(`\b(spec|connection|auth|secretRef)[.:]`)
	asSecretKeys = strings.NewReplacer(
		"connection.server", "its server", "connection.proxyURL", "its proxyUrl", "connection.caData", "its caData",
		"connection.tlsServerName", "its serverName", "connection.insecureSkipTLSVerify", "its insecure",
	)
)

// inTermsOfSecret keeps the cause of the operator's refusal, and replaces a fix that is meant for a FleetCluster.
func inTermsOfSecret(refusal string) string {
	cause, fix, _ := strings.Cut(refusal, "; ")
	if fix == "" || specField.MatchString(fix) {
		fix = "correct that in the Secret, or write the FleetCluster by hand"
	}
	return asSecretKeys.Replace(cause) + "; " + fix
}

// permit is one of the operator's --allow flags.
type permit struct {
	flag  string
	grant func(*registration.Rules)
}

// permitsFor returns every flag that a Secret might need.
func permitsFor(fc *v1alpha1.FleetCluster, secret *corev1.Secret) []permit {
	permits := []permit{
		{"--allow-loopback-servers", func(r *registration.Rules) { r.AllowLoopbackServers = true }},
		{"--allow-insecure-tls", func(r *registration.Rules) { r.AllowInsecureTLS = true }},
		{"--allow-in-cluster=" + fc.Namespace, func(r *registration.Rules) { r.AllowInCluster = []string{fc.Namespace} }},
	}
	held, _ := clustersecret.ConnectionOf(secret)
	if exec := held.Credential.Exec; exec != nil && connection.IsPlainCommand(exec.Command) {
		permits = append(permits, permit{"--allow-exec=" + exec.Command, func(r *registration.Rules) { r.AllowExec = []string{exec.Command} }})
	}
	for _, host := range slices.Compact([]string{connection.Recipient(held.Server), connection.Recipient(held.ProxyURL)}) {
		permits = append(permits, permit{"--allow-cloud-auth=" + host, func(r *registration.Rules) { r.AllowCloudAuth = append(r.AllowCloudAuth, host) }})
	}
	return permits
}

func rulesWith(permits []permit, argocdNamespace string) registration.Rules {
	rules := registration.Rules{ArgoCDNamespaces: []string{argocdNamespace}}
	for _, permit := range permits {
		permit.grant(&rules)
	}
	return rules
}

// changesOfMeaning is clustersecret.Changes, without our own annotations and without what Argo CD would not notice.
func changesOfMeaning(before, after *corev1.Secret) []string {
	sameConfig := effectiveConfig(before).Equal(effectiveConfig(after))
	return clustersecret.Changes(before, after).Where(func(change clustersecret.Change) bool {
		switch change.Field {
		case clustersecret.FieldConfig:
			return !sameConfig
		case clustersecret.FieldAnnotations:
			return !change.IsOurs()
		default:
			return true
		}
	}).Fields()
}

// effectiveConfig spells a Secret's config in one way for each client that Argo CD can build from it.
func effectiveConfig(secret *corev1.Secret) clustersecret.Config {
	c, _ := clustersecret.ConnectionOf(secret)
	if usesOwnIdentity(c) {
		c = connection.Connection{ProxyURL: c.ProxyURL, DisableCompression: c.DisableCompression}
	}
	return clustersecret.ConfigFor(c)
}
