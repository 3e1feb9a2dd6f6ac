package source

import (
	"slices"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

func (c chosenContext) hasUser() bool {
	return c.userName != "" && len(c.root.Get("users").Items()) > 0
}

func (c chosenContext) credential(omitted *omissions) (connection.Credential, error) {
	if !c.hasUser() {
		return connection.Credential{}, nil
	}
	body, err := entryBody(c.root, "user", c.userName, omitted)
	if err != nil {
		return connection.Credential{}, err
	}
	config, err := load[clientcmdv1.AuthInfo]("user", body, unusedFields(body, omitted), omitted)
	if err != nil {
		return connection.Credential{}, err
	}
	user := config.AuthInfos[""]
	exec, err := execOf(user.Exec, c.execExtension())
	return connection.Credential{
		Token:    user.Token,
		Username: user.Username,
		Password: user.Password,
		CertData: user.ClientCertificateData,
		KeyData:  user.ClientKeyData,
		Exec:     exec,
	}, err
}

// unusedFields returns those of a user that kubectl passes over for another way to log in.
func unusedFields(user *yamlfile.Node, omitted *omissions) map[string]bool {
	hasCertificate := hasAny(user, "client-certificate", "client-certificate-data")
	isStatic := hasCertificate || hasAny(user, "token", "username")
	unused := map[string]bool{}
	skip := func(field, why string) {
		unused[field] = true
		if hasAny(user, field) {
			omitted.add("as kubectl does, the kubeconfig is read without its %s, as %s", field, why)
		}
	}
	if isStatic {
		skip("exec", "it has a credential of its own")
	}
	if !hasCertificate && (isStatic || hasAny(user, "exec")) {
		skip("client-key", "it has no client certificate")
		skip("client-key-data", "it has no client certificate")
	}
	if !hasAny(user, "username", "token") && (hasCertificate || hasAny(user, "exec")) {
		skip("password", "it has no username")
	}
	return unused
}

// hasAny takes a blank value for none.
func hasAny(node *yamlfile.Node, fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool {
		value := node.Get(field)
		return len(value.Content) > 0 || !isBlank([]byte(value.Value))
	})
}

func (c chosenContext) plugin(omitted *omissions) connection.Exec {
	entry, err := findEntry(c.root, "user", c.userName)
	// To read an entry with stray fields would change the Secrets of earlier releases.
	if err != nil || hasStrayField(entry) {
		if c.hasUser() {
			omitted.add("nothing is taken from the source's user, as that is not one entry with only a name and a user")
		}
		return connection.Exec{}
	}
	user := entry.Get("user")
	if hasAny(user, "as", "as-uid", "as-groups", "as-user-extra") {
		omitted.add("Argo CD logs in as itself, without the impersonation that the source asks for")
	}
	plugin := connection.Exec{Env: map[string]string{}}
	for _, arg := range user.Get("exec").Get("args").Items() {
		plugin.Args = append(plugin.Args, arg.Value)
	}
	for _, variable := range user.Get("exec").Get("env").Items() {
		plugin.Env[variable.Get("name").Value] = variable.Get("value").Value
	}
	return plugin
}

func hasStrayField(userEntry *yamlfile.Node) bool {
	for key := range userEntry.Fields() {
		if key.Value != "name" && key.Value != "user" {
			return true
		}
	}
	return false
}
