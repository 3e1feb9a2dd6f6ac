package faults

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

const (
	serviceAccounts     = "serviceaccounts"
	clusterRoles        = "clusterroles"
	clusterRoleBindings = "clusterrolebindings"
)

// account is what the operator has made on a fleet cluster.
type account struct {
	// objects are by resource, as there is one of each.
	objects map[string]*unstructured.Unstructured
	// tokens has the UID of the ServiceAccount that each was issued for.
	tokens  map[string]types.UID
	created int
	// mayBeLeft is whether an outage may have outlasted the attempts to remove it.
	mayBeLeft bool
}

func (a *account) authorize(token string) int {
	switch serviceAccount := a.objects[serviceAccounts]; {
	case serviceAccount == nil || a.tokens[token] != serviceAccount.GetUID():
		return http.StatusUnauthorized
	case a.objects[clusterRoles] == nil || a.objects[clusterRoleBindings] == nil:
		return http.StatusForbidden
	default:
		return http.StatusOK
	}
}

// serveAccount is as much of an API server as a cluster-wide account needs.
func (c *cluster) serveAccount(w http.ResponseWriter, method, url string, body []byte) {
	a, resource, object := &c.account, path.Base(path.Dir(url)), &unstructured.Unstructured{}
	if method == http.MethodPost {
		resource = path.Base(url)
	}
	if method != http.MethodGet {
		c.history.note("operator", "on the cluster: %s %s", method, url)
	}
	switch stored := a.objects[resource]; {
	case strings.HasSuffix(url, "/token") && a.objects[serviceAccounts] != nil:
		reply(w, authenticationv1.TokenRequest{
			TypeMeta: metav1.TypeMeta{APIVersion: "authentication.k8s.io/v1", Kind: "TokenRequest"},
			Status:   authenticationv1.TokenRequestStatus{Token: a.issue()},
		})
	case resource == "token", method != http.MethodPost && stored == nil:
		w.WriteHeader(http.StatusNotFound)
	case method == http.MethodGet:
		reply(w, stored)
	case method == http.MethodDelete:
		delete(a.objects, resource)
		reply(w, stored)
	case method == http.MethodPost && stored != nil:
		w.WriteHeader(http.StatusConflict)
	case object.UnmarshalJSON(body) != nil:
		w.WriteHeader(http.StatusBadRequest)
	default:
		if method == http.MethodPost {
			a.created++
			object.SetUID(types.UID(fmt.Sprint("uid-", a.created)))
		}
		a.objects[resource] = object
		reply(w, object)
	}
}

// issue returns a JWT with no valid signature.
func (a *account) issue() string {
	owner, now := a.objects[serviceAccounts], time.Now()
	claims := fmt.Appendf(nil, `{"sub":"system:serviceaccount:%s:%s","iat":%d,"exp":%d,"kubernetes.io":{"serviceaccount":{"uid":%q}}}`,
		owner.GetNamespace(), owner.GetName(), now.Unix(), now.Add(24*time.Hour).Unix(), owner.GetUID())
	token := fmt.Sprintf("e30.%s.%s%08d", base64.RawURLEncoding.EncodeToString(claims), tokenPrefix, len(a.tokens))
	a.tokens[token] = owner.GetUID()
	return token
}
