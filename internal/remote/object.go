package remote

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// object names something that we keep on a fleet cluster. Its methods touch it only while it bears the owner's mark.
type object[T any, P interface {
	*T
	metav1.Object
	runtime.Object
}] struct {
	api, kind, namespace, name string
	owner                      string
}

func (o object[T, P]) String() string { return o.kind + " " + path.Join(o.namespace, o.name) }

func (o object[T, P]) collection() string {
	collection := o.api
	if o.namespace != "" {
		collection += "/namespaces/" + url.PathEscape(o.namespace)
	}
	return collection + "/" + strings.ToLower(o.kind) + "s"
}

func (o object[T, P]) path() string { return o.collection() + "/" + url.PathEscape(o.name) }

func (o object[T, P]) owns(stored P) bool {
	return stored.GetAnnotations()[v1alpha1.OwnerAnnotation] == o.owner
}

// read returns nil if the object does not exist.
func (o object[T, P]) read(ctx context.Context, c *client) (P, error) {
	stored, err := get[T](ctx, c, o.path())
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return nil, fmt.Errorf("cannot read %s: %w", o, err)
	}
	return stored, nil
}

// ensure creates the object, or updates it if edit changes it, and returns it as stored.
func (o object[T, P]) ensure(ctx context.Context, c *client, edit func(P)) (P, error) {
	stored, err := o.read(ctx, c)
	switch {
	case err != nil:
		return nil, err
	case stored == nil:
		return o.create(ctx, c, edit)
	case !o.owns(stored):
		return nil, problem.New(v1alpha1.ReasonConflict,
			"%s exists on the cluster and was not made for this FleetCluster; delete it, or choose another auth.serviceAccount.name", o)
	}
	edited := stored.DeepCopyObject().(P)
	if edit(edited); equality.Semantic.DeepEqual(stored, edited) {
		return stored, nil
	}
	if stored, err = send[T](ctx, c, http.MethodPut, o.path(), edited); err != nil {
		return nil, fmt.Errorf("cannot update %s: %w", o, err)
	}
	return stored, nil
}

func (o object[T, P]) create(ctx context.Context, c *client, edit func(P)) (P, error) {
	fresh := P(new(T))
	fresh.SetName(o.name)
	fresh.SetLabels(map[string]string{"app.kubernetes.io/managed-by": "fleetcluster"})
	fresh.SetAnnotations(map[string]string{v1alpha1.OwnerAnnotation: o.owner})
	edit(fresh)
	stored, err := send[T](ctx, c, http.MethodPost, o.collection(), fresh)
	switch {
	case hasStatus(err, http.StatusNotFound) && o.namespace != "":
		return nil, fmt.Errorf("cannot create %s: the cluster has no namespace %s; create it", o, o.namespace)
	case err != nil:
		return nil, fmt.Errorf("cannot create %s: %w", o, err)
	}
	return stored, nil
}

// remove deletes the object if it exists and is ours.
func (o object[T, P]) remove(ctx context.Context, c *client) error {
	stored, err := o.read(ctx, c)
	if stored == nil || !o.owns(stored) {
		return err
	}
	options := metav1.NewPreconditionDeleteOptions(string(stored.GetUID()))
	if _, err := send(ctx, c, http.MethodDelete, o.path(), options); err != nil && !hasStatus(err, http.StatusNotFound) {
		return fmt.Errorf("cannot delete %s: %w", o, err)
	}
	return nil
}
