package remote

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

type apiObject interface {
	metav1.Object
	runtime.Object
}

// typedClient is what client-go's clients for each kind have in common.
type typedClient[T apiObject] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

// objectMeta is the metadata with which the account's objects are created.
func objectMeta(a check.Account, namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name,
		Labels:      map[string]string{"app.kubernetes.io/managed-by": "fleetcluster"},
		Annotations: map[string]string{v1alpha1.OwnerAnnotation: a.Owner},
	}
}

func sameOwner(a, b apiObject) bool {
	return a.GetAnnotations()[v1alpha1.OwnerAnnotation] == b.GetAnnotations()[v1alpha1.OwnerAnnotation]
}

// ensure creates object, or updates the stored one if edit changes it and it has the same owner. It returns what is stored.
func ensure[T apiObject](ctx context.Context, c *client, api typedClient[T], object T, edit func(T)) (T, error) {
	stored, err := api.Get(ctx, object.GetName(), metav1.GetOptions{})
	switch {
	case hasStatus(err, http.StatusNotFound):
		edit(object)
		stored, err = api.Create(ctx, object, metav1.CreateOptions{})
		if hasStatus(err, http.StatusNotFound) && object.GetNamespace() != "" {
			return stored, fmt.Errorf("cannot create %s: the cluster has no namespace %s; create it",
				describe(object), object.GetNamespace())
		}
		return stored, c.reportWrite("create", object, "it did not exist", err)
	case err != nil:
		return stored, cannot("read", object, err)
	case !sameOwner(stored, object):
		return stored, problem.New(v1alpha1.ReasonConflict,
			"%s exists on the cluster and was not made for this FleetCluster; "+
				"delete it, or choose another auth.serviceAccount.name", describe(object))
	}
	before := stored.DeepCopyObject()
	edit(stored)
	if equality.Semantic.DeepEqual(before, stored) {
		return stored, nil
	}
	stored, err = api.Update(ctx, stored, metav1.UpdateOptions{})
	return stored, c.reportWrite("update", object, "it differed from what the FleetCluster declares", err)
}

// remove deletes the stored object, if there is one and it has the same owner.
func remove[T apiObject](ctx context.Context, c *client, api typedClient[T], object T) error {
	stored, err := api.Get(ctx, object.GetName(), metav1.GetOptions{})
	switch {
	case hasStatus(err, http.StatusNotFound), err == nil && !sameOwner(stored, object):
		return nil
	case err != nil:
		return cannot("read", object, err)
	}
	err = api.Delete(ctx, object.GetName(), *metav1.NewPreconditionDeleteOptions(string(stored.GetUID())))
	if hasStatus(err, http.StatusNotFound) {
		return nil
	}
	return c.reportWrite("delete", object, "the FleetCluster no longer needs it", err)
}

// reportWrite logs a write that succeeded, or returns the error of one that failed. object must not come from a reply.
func (c *client) reportWrite(verb string, object apiObject, reason string, err error) error {
	if err != nil {
		return cannot(verb, object, err)
	}
	c.log.Info("Wrote to the fleet cluster", "verb", verb, "object", describe(object), "reason", reason)
	return nil
}

func cannot(verb string, object apiObject, err error) error {
	return fmt.Errorf("cannot %s %s: %w", verb, describe(object), failureOf(err))
}

func describe(object apiObject) string {
	return reflect.TypeOf(object).Elem().Name() + " " + path.Join(object.GetNamespace(), object.GetName())
}
