package faults

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

const serviceAccounts = "serviceaccounts"

// everywhere is the place of a request or a role that is in no namespace.
const everywhere = ""

// placeIn returns the namespace of a request's path.
func placeIn(url string) string {
	_, rest, _ := strings.Cut(url, "/namespaces/")
	namespace, _, _ := strings.Cut(rest, "/")
	return namespace
}

// accountObject names one of an account's objects, as there is one of each resource in a place.
type accountObject struct {
	resource, place string
}

var serviceAccount = accountObject{serviceAccounts, metav1.NamespaceSystem}

// grantIn returns the role and the binding that let the account work in a place.
func grantIn(place string) []accountObject {
	if place == everywhere {
		return []accountObject{{"clusterroles", place}, {"clusterrolebindings", place}}
	}
	return []accountObject{{"roles", place}, {"rolebindings", place}}
}

// account is what the operator has made on a fleet cluster.
type account struct {
	objects map[accountObject]*unstructured.Unstructured
	// tokens has the UID of the ServiceAccount that each was issued for.
	tokens  map[string]types.UID
	created int
	// mayBeLeft is whether an outage may have outlasted the attempts to remove it.
	mayBeLeft bool
	// unlisted are the roles and bindings that have outlived the ServiceAccount, whose annotation said where they are.
	unlisted map[accountObject]bool
	// grantsAged is whether the next token is nearly half through its life. aged are those that were.
	grantsAged bool
	aged       map[string]bool
}

func newAccount() account {
	return account{
		objects: map[accountObject]*unstructured.Unstructured{}, tokens: map[string]types.UID{},
		unlisted: map[accountObject]bool{}, aged: map[string]bool{},
	}
}

func (a *account) authorize(token, place string) int {
	switch stored := a.objects[serviceAccount]; {
	case stored == nil || a.tokens[token] != stored.GetUID():
		return http.StatusUnauthorized
	case !a.isGranted(everywhere) && !a.isGranted(place):
		return http.StatusForbidden
	default:
		return http.StatusOK
	}
}

func (a *account) isGranted(place string) bool {
	return !slices.ContainsFunc(grantIn(place), func(key accountObject) bool { return a.objects[key] == nil })
}

func (a *account) unlistAll() {
	for key := range a.objects {
		a.unlisted[key] = key != serviceAccount
	}
}

// serveAccount is as much of an API server as an account needs.
func (c *cluster) serveAccount(w http.ResponseWriter, method, url string, body []byte) {
	a, object := &c.account, &unstructured.Unstructured{}
	key := accountObject{path.Base(path.Dir(url)), placeIn(url)}
	if method == http.MethodPost {
		key.resource = path.Base(url)
	}
	if method != http.MethodGet {
		c.history.note("operator", "on the cluster: %s %s", method, url)
	}
	switch stored := a.objects[key]; {
	case strings.HasSuffix(url, "/token") && a.objects[serviceAccount] != nil:
		reply(w, authenticationv1.TokenRequest{
			TypeMeta: metav1.TypeMeta{APIVersion: "authentication.k8s.io/v1", Kind: "TokenRequest"},
			Status:   authenticationv1.TokenRequestStatus{Token: a.issue()},
		})
	case key.resource == "token", method != http.MethodPost && stored == nil:
		w.WriteHeader(http.StatusNotFound)
	case method == http.MethodGet:
		reply(w, stored)
	case method == http.MethodDelete:
		if key == serviceAccount && a.mayBeLeft {
			a.unlistAll()
		}
		delete(a.objects, key)
		reply(w, stored)
	case method == http.MethodPost && stored != nil:
		w.WriteHeader(http.StatusConflict)
	case object.UnmarshalJSON(body) != nil:
		w.WriteHeader(http.StatusBadRequest)
	default:
		if method == http.MethodPost {
			a.created++
			object.SetUID(types.UID(fmt.Sprint("uid-", a.created)))
			a.unlisted[key] = key != serviceAccount && a.objects[serviceAccount] == nil
			c.fleet.report(c.checkGrantAsked(key))
		}
		a.objects[key] = object
		reply(w, object)
	}
}

func (a *account) issue() string {
	const lifetime = 24 * time.Hour
	owner, issued := a.objects[serviceAccount], time.Now()
	if a.grantsAged {
		issued = issued.Add(2*time.Second - lifetime/2)
	}
	claims := fmt.Sprintf(`{"sub":"system:serviceaccount:%s:%s","iat":%d,"exp":%d,"kubernetes.io":{"serviceaccount":{"uid":%q}}}`,
		owner.GetNamespace(), owner.GetName(), issued.Unix(), issued.Add(lifetime).Unix(), owner.GetUID())
	token := jwt(claims, fmt.Sprintf("%s%08d", tokenPrefix, len(a.tokens)))
	a.tokens[token], a.aged[token], a.grantsAged = owner.GetUID(), a.grantsAged, false
	return token
}
