package source

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// aksClientID is the application through which people log in to any AKS cluster. It is nobody's workload identity.
const aksClientID = "80faf920-1908-4b52-b5ef-a8e7bedfc67a"

// cloudIdentifier is the pattern of v1alpha1.CloudIdentifier.
var cloudIdentifier = regexp.MustCompile(`^[A-Za-z0-9/][-\w+=,.@:/]*$`)

// cloudLogin returns Argo CD's own login to a cloud. What auth leaves out comes from the source's exec.
func cloudLogin(auth v1alpha1.Auth, exec connection.Exec, omitted *omissions) (credential connection.Credential, err error) {
	plugin := settingsOf(exec)
	switch {
	case auth.AWS != nil:
		credential, err = awsLogin(*auth.AWS, plugin, omitted)
	case auth.Azure != nil:
		credential, err = azureLogin(*auth.Azure, plugin)
	default:
		plugin.take("--use_application_default_credentials")
		credential.Exec = connection.NewArgoCDPlugin(nil, "gcp")
	}
	if rest := plugin.untaken(); rest != "" {
		omitted.add("Argo CD logs in as itself, without these settings of the source's exec: %s", rest)
	}
	return credential, err
}

func awsLogin(auth v1alpha1.AWSAuth, plugin *pluginSettings, omitted *omissions) (connection.Credential, error) {
	login := connection.AWS{
		ClusterName: cmp.Or(auth.ClusterName, plugin.take("--cluster-name", "--cluster-id", "-i")),
		RoleARN:     cmp.Or(auth.RoleARN, plugin.take("--role-arn", "--role", "-r")),
		Profile:     cmp.Or(auth.Profile, plugin.take("--profile"), plugin.take("AWS_PROFILE")),
	}
	if login.ClusterName == "" {
		return connection.Credential{}, badSpec("the source has no exec plugin that names the EKS cluster; " +
			"set auth.aws.clusterName")
	}
	if auth.Region != "" && !connection.IsAWSRegion(auth.Region) {
		return connection.Credential{}, badSpec("auth.aws.region is not the name of a region; write it as in eu-west-1")
	}
	plugin.take("--output", "-o", "--cache", "AWS_STS_REGIONAL_ENDPOINTS")
	if plugin.take("--external-id", "-e") != "" {
		omitted.add("Argo CD cannot send the external ID that the source's exec has; " +
			"let the role trust Argo CD's identity without one")
	}
	// The region is not taken from the source, as that would change the Secrets of earlier releases.
	if region := plugin.take("--region", "AWS_REGION", "AWS_DEFAULT_REGION"); region != "" && auth.Region == "" {
		if !connection.IsAWSRegion(region) {
			region = "REGION"
		}
		omitted.add("Argo CD uses the AWS region of its own pods, not the source's; to use that, set auth.aws.region: %s", region)
	}
	return login.InRegion(auth.Region), checkIdentifiers("auth.aws", login.ClusterName, login.RoleARN, login.Profile)
}

func azureLogin(auth v1alpha1.AzureAuth, plugin *pluginSettings) (connection.Credential, error) {
	clientID := plugin.take("--client-id")
	if clientID == aksClientID {
		clientID = ""
	}
	plugin.take("--login", "-l", "AAD_LOGIN_METHOD") // To replace the method is what auth.azure is for.
	env := map[string]string{
		"AAD_LOGIN_METHOD":          "workloadidentity",
		"AZURE_CLIENT_ID":           cmp.Or(auth.ClientID, clientID),
		"AZURE_TENANT_ID":           cmp.Or(auth.TenantID, plugin.take("--tenant-id", "-t")),
		"AAD_SERVER_APPLICATION_ID": cmp.Or(auth.ServerID, plugin.take("--server-id")),
		"AAD_ENVIRONMENT_NAME":      cmp.Or(auth.Environment, plugin.take("--environment", "-e")),
	}
	// An empty variable would hide the one in Argo CD's pods.
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	credential := connection.Credential{Exec: connection.NewArgoCDPlugin(env, "azure")}
	return credential, checkIdentifiers("auth.azure", slices.Collect(maps.Values(env))...)
}

// checkIdentifiers keeps a source from passing flags to Argo CD's plugin.
func checkIdentifiers(field string, values ...string) error {
	for _, value := range values {
		if value != "" && !cloudIdentifier.MatchString(value) {
			return invalid("an argument of the source's exec plugin is not a name, an ID or an ARN; "+
				"set the fields of %s instead", field)
		}
	}
	return nil
}
