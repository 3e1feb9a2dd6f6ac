package appcache

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// pageSize is small because an Application carries the status of all that it deploys.
const pageSize = 100

// collection is the objects of one kind in one namespace, or in all. It is read by path, as its CRD may be absent.
type collection struct {
	hub       rest.Interface
	kind      applications.Kind
	namespace string
	// name is that of the only object, for a ConfigMap.
	name string
}

// List adds the live objects of a kind to an index, for a command that looks only once. The namespace "" is all.
// A kind whose CRD is absent has no objects.
func List(
	ctx context.Context, hub rest.Interface, kind applications.Kind, namespace string, into *applications.Index,
) error {
	objects := collection{hub: hub, kind: kind, namespace: namespace}
	err := pager.New(objects.list).EachListItem(ctx, metav1.ListOptions{}, func(listed runtime.Object) error {
		decoded := listed.(*item)
		into.Put(decoded.object)
		if decoded.status != nil {
			into.PutStatus(decoded.status)
		}
		return nil
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// list returns one page of a live list, or the whole of one from the API server's cache.
func (c collection) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if options.ResourceVersion == "" {
		options.Limit = pageSize
	}
	return c.page(ctx, options)
}

// count returns how many objects there are now, and the resource version, at the cost of reading one.
func (c collection) count(ctx context.Context) (count int, resourceVersion string, err error) {
	page, err := c.page(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, "", err
	}
	remaining := ptr.Deref(page.RemainingItemCount, 0)
	return len(page.Items) + int(remaining), page.ResourceVersion, nil
}

func (c collection) page(ctx context.Context, options metav1.ListOptions) (*metainternalversion.List, error) {
	body, err := c.request(options).Stream(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", c.resource(), err)
	}
	defer body.Close()
	page, err := decoder{c.kind, json.NewDecoder(body)}.list()
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", c.resource(), err)
	}
	return page, nil
}

func (c collection) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	body, err := c.request(options).Stream(ctx)
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", c.resource(), err)
	}
	events := eventDecoder{decoder{c.kind, json.NewDecoder(body)}, body}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcher(events, reporter), nil
}

func (c collection) request(options metav1.ListOptions) *rest.Request {
	group := "/apis/argoproj.io/v1alpha1"
	if c.kind == applications.KindConfigMap {
		group = "/api/v1"
		options.FieldSelector = "metadata.name=" + c.name
	}
	return c.hub.Get().
		AbsPath(group).
		NamespaceIfScoped(c.namespace, c.namespace != "").
		Resource(c.resource()).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).
		SetHeader("Accept", "application/json")
}

func (c collection) resource() string { return strings.ToLower(string(c.kind)) + "s" }
