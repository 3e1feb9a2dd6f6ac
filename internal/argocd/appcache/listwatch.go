package appcache

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

const (
	// pageSize is small because an Application carries the status of all that it deploys.
	pageSize = 100
	// listTimeout ends a list that hangs.
	listTimeout = 2 * time.Minute
)

// collection is the objects of one kind in one namespace, or in all.
// It is read by path, since Argo CD's CRDs may be absent, and decoded straight into the few fields that are kept.
type collection struct {
	hub       rest.Interface
	kind      applications.Kind
	namespace string
	// configMap is the name of the only object, for that kind.
	configMap string
}

func (c collection) resource() string { return strings.ToLower(string(c.kind)) + "s" }

func (c collection) request() *rest.Request {
	request := c.hub.Get().AbsPath("/apis/argoproj.io/v1alpha1")
	if c.kind == applications.KindConfigMap {
		request = c.hub.Get().AbsPath("/api/v1").Param("fieldSelector", "metadata.name="+c.configMap)
	}
	return request.NamespaceIfScoped(c.namespace, c.namespace != "").Resource(c.resource()).SetHeader("Accept", "application/json")
}

// list returns the objects, and the resource version to watch from. There are none where the CRD is absent.
// A list from the API server's cache spares it the decoding of every object, but may lag as a watch does.
// onVersion, unless it is nil, is given the resource version after the first page, and can end the list.
func (c collection) list(ctx context.Context, fromCache bool, onVersion func(string) error) (objects []*applications.Object, resourceVersion string, err error) {
	request := c.request()
	if fromCache {
		request.Param("resourceVersion", "0")
	}
	for {
		list, err := c.page(ctx, request, pageSize, func(object *applications.Object) { objects = append(objects, object) })
		if err == nil && onVersion != nil {
			err = onVersion(list.ResourceVersion)
			onVersion = nil
		}
		switch {
		case apierrors.IsNotFound(err):
			return nil, "", nil
		case err != nil:
			return nil, "", err
		case list.Continue == "":
			return objects, list.ResourceVersion, nil
		}
		request = c.request().Param("continue", list.Continue)
	}
}

// count returns how many objects there are now, and the resource version, at the cost of reading one.
func (c collection) count(ctx context.Context) (count int, resourceVersion string, err error) {
	list, err := c.page(ctx, c.request(), 1, func(*applications.Object) { count++ })
	return count + int(ptr.Deref(list.RemainingItemCount, 0)), list.ResourceVersion, err
}

// page decodes one object at a time, as a list from the cache ignores the limit. It gives up only if nothing arrives.
func (c collection) page(ctx context.Context, request *rest.Request, limit int, each func(*applications.Object)) (list metav1.ListMeta, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(listTimeout, cancel)
	defer stalled.Stop()
	body, err := request.Param("limit", strconv.Itoa(limit)).Stream(ctx)
	if err == nil {
		defer body.Close()
		list, err = c.decodeList(json.NewDecoder(body), func(object *applications.Object) {
			stalled.Reset(listTimeout)
			each(object)
		})
	}
	if err != nil {
		return list, fmt.Errorf("listing %s: %w", c.resource(), err)
	}
	return list, nil
}

func (c collection) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	stream, err := c.request().SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Stream(ctx)
	if err != nil {
		return nil, err
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcher(&eventDecoder{c, stream, json.NewDecoder(stream)}, reporter), nil
}

// List adds the live objects of a kind to an index, for a command that looks only once. The namespace "" is all.
func List(ctx context.Context, hub rest.Interface, kind applications.Kind, namespace string, into *applications.Index) error {
	objects, _, err := collection{hub: hub, kind: kind, namespace: namespace}.list(ctx, false, nil)
	for _, object := range objects {
		into.Put(object)
	}
	return err
}
