package faults

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// request is one of the operator's.
type request struct {
	*http.Request
	body []byte
	// cluster is the one that it is about, if any.
	cluster *cluster
}

func (r request) String() string { return r.Method + " " + r.URL.Path }

func (r request) isWrite() bool { return r.Method != http.MethodGet && !r.isReview() }

// isReview is true of a question about a permission, which stores nothing.
func (r request) isReview() bool { return path.Base(r.URL.Path) == "selfsubjectaccessreviews" }

func (r request) isWatch() bool { return r.URL.Query().Get("watch") == "true" }

func (r request) isEvent() bool { return strings.Contains(r.URL.Path, "/events") }

func (r request) isOnStatus() bool { return path.Base(r.URL.Path) == "status" }

func (r request) isCollectionRead() bool { return !r.isWrite() && r.cluster == nil }

func (r request) isDiscovery() bool {
	last := path.Base(r.URL.Path)
	return last == "api" || last == "apis" || strings.HasPrefix(last, "v1")
}

func (r request) isOnArgoCDSecret() bool {
	return r.cluster != nil && strings.HasPrefix(r.URL.Path, "/api/v1/namespaces/"+r.cluster.group.argoCD+"/secrets")
}

// isOnWholeFleet is true of the requests that name clusters without being about one.
func (r request) isOnWholeFleet() bool {
	return strings.Contains(r.URL.Path, "/fleetclustersets") || r.isWrite() && strings.Contains(r.URL.Path, "/configmaps")
}

// changeMade returns what a successful write did to a Secret. A write of what is there already does nothing.
func (r request) changeMade(reply []byte) (change, bool) {
	switch answer := decode(reply).(type) {
	case *metav1.Status:
		return deleted(answer.Details.UID), true
	case *corev1.Secret:
		sent, ok := decode(r.body).(*corev1.Secret)
		return stored(answer), !ok || sent.ResourceVersion != answer.ResourceVersion
	default:
		return change{}, false
	}
}

// readiness returns what a write of status says, or "".
func (r request) readiness() string {
	var fc v1alpha1.FleetCluster
	if json.Unmarshal(r.body, &fc) != nil {
		return ""
	}
	if ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
		return describeUpdates(&fc.Status) + ready.Reason + ": " + ready.Message
	}
	return ""
}

// decode reads JSON or protobuf, and returns nil for all but a built-in kind.
func decode(body []byte) runtime.Object {
	object, _, _ := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	return object
}

const injectedMessage = "injected fault"

// refuse answers as the API server would.
func refuse(w http.ResponseWriter, code int32, reason metav1.StatusReason) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(code))
	_ = json.NewEncoder(w).Encode(metav1.Status{ // It fails only if the operator is gone.
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: code, Reason: reason, Message: injectedMessage,
	})
}
