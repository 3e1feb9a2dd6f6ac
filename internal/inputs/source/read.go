package source

import (
	"maps"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// usualKeys are where producers put a kubeconfig, best first.
var usualKeys = []string{"kubeconfig", "value", "config", "admin.conf"}

var limits = yamlfile.Limits{Bytes: 1 << 20, Depth: 32, RepeatedKeys: true}

// format is one of the two forms of a source: a kubeconfig's chosen context, or split keys.
// The endpoint and the credential are read separately, so that an error in one that is not needed stops nothing.
type format interface {
	// endpoint returns what the source says of the server, unchecked. It need not read what is overridden.
	endpoint(Overrides, *omissions) (connection.Connection, error)
	// credential returns what the source says of the credential, unchecked.
	credential(*omissions) (connection.Credential, error)
	// plugin returns the arguments and the environment of the source's exec, whatever else is wrong with the credential.
	plugin(*omissions) connection.Exec
}

// Read returns the connection that a source Secret's data describes, and a sentence for each thing that it leaves out.
// Its errors have the reason SourceInvalid, SourcePending, CredentialsMissing or, for a bad override, SpecInvalid.
func Read(data map[string][]byte, opts Options) (connection.Connection, []string, error) {
	return read(opts, func(omitted *omissions) (format, error) { return detectFormat(data, opts, omitted) })
}

// WithoutSource returns the connection that the overrides and CloudAuth describe by themselves.
func WithoutSource(opts Options) (connection.Connection, []string, error) {
	if opts.CloudAuth == nil || opts.Overrides.Server == "" {
		return connection.Connection{}, nil, badSpec("the FleetCluster has no source; set secretRef")
	}
	return read(opts, func(*omissions) (format, error) { return splitDetails{}, nil })
}

func read(opts Options, open func(*omissions) (format, error)) (connection.Connection, []string, error) {
	overrides, err := opts.Overrides.checked()
	if err != nil {
		return connection.Connection{}, nil, err
	}
	omitted := &omissions{}
	src, err := open(omitted)
	if err != nil {
		return connection.Connection{}, nil, err
	}
	conn, err := readEndpoint(src, overrides, omitted)
	if err != nil {
		return connection.Connection{}, nil, err
	}
	switch auth := opts.CloudAuth; {
	case auth != nil && auth.None != nil:
	case connection.IsEKSARN(conn.Server):
		err = badSpec("an EKS ARN is a server for Amazon's managed Argo CD, which takes no credential; set auth: {none: {}}")
	case auth != nil:
		conn.Credential, err = cloudLogin(*auth, src.plugin(omitted), omitted)
	default:
		conn.Credential, err = readCredential(src, omitted)
	}
	if err != nil {
		return connection.Connection{}, nil, err
	}
	return conn, omitted.list(), nil
}

func detectFormat(data map[string][]byte, opts Options, omitted *omissions) (format, error) {
	var filled []string
	size := 0
	for key, value := range data {
		size += len(value)
		if !isBlank(value) {
			filled = append(filled, key)
		}
	}
	if err := limits.CheckSize(size); err != nil {
		return nil, invalid("the source cannot be read: %v", err)
	}
	if len(filled) == 0 {
		return nil, pending("the source has no data yet")
	}
	key, err := findKey(data, filled, opts.Key)
	switch {
	case err != nil:
		return nil, err
	case key != "":
		return openKubeconfig(key, data[key], opts.Context, omitted)
	case slices.ContainsFunc(filled, isSplitKey) && opts.Context != "":
		return nil, invalid("context is set, but the source holds connection details and no kubeconfig; remove context")
	case slices.ContainsFunc(filled, isSplitKey):
		return splitDetails(data), nil
	}
	for _, key := range usualKeys {
		if _, present := data[key]; present {
			return nil, pending("key %s of the source is still empty", quote(key))
		}
	}
	if len(filled) == 1 { // Whatever is wrong with the only value says more than a list of one key.
		return openKubeconfig(filled[0], data[filled[0]], opts.Context, omitted)
	}
	for _, key := range slices.Sorted(slices.Values(filled)) {
		if _, err := yamlfile.Unwrap(data[key]); err != nil {
			return nil, invalid("none of the source's keys (%s) holds a kubeconfig or connection details, and key %s cannot be read: %v",
				list(filled), quote(key), err)
		}
	}
	return nil, invalid("none of the source's keys (%s) holds a kubeconfig or connection details; "+
		"check secretRef.name, or set secretRef.key to learn what is wrong with one", list(filled))
}

// findKey returns the key of the kubeconfig, or "" if there is none.
func findKey(data map[string][]byte, filled []string, wanted string) (string, error) {
	if wanted != "" {
		if _, present := data[wanted]; !present {
			return "", invalid("the source has no key %s; set secretRef.key to one of %s",
				quote(wanted), list(slices.Collect(maps.Keys(data))))
		}
		if !slices.Contains(filled, wanted) {
			return "", pending("key %s of the source is still empty", quote(wanted))
		}
		return wanted, nil
	}
	for _, key := range usualKeys {
		if slices.Contains(filled, key) {
			return key, nil
		}
	}
	candidates := slices.DeleteFunc(slices.Clone(filled), func(key string) bool { return !resemblesKubeconfig(data[key]) })
	switch len(candidates) {
	case 0:
		return "", nil
	case 1:
		return candidates[0], nil
	default:
		return "", invalid("several of the source's keys hold a kubeconfig (%s); choose one with secretRef.key", list(candidates))
	}
}

// resemblesKubeconfig does not parse, so that a broken kubeconfig is reported, not skipped for another key.
func resemblesKubeconfig(value []byte) bool {
	text, err := yamlfile.Unwrap(value)
	has := func(key string) bool { return strings.Contains(text, key+":") || strings.Contains(text, key+`"`) }
	return err == nil && !isEncrypted(text) && has("clusters") && (has("contexts") || has("users") || has("server"))
}
