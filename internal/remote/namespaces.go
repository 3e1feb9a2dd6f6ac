package remote

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// maxWorkers bounds the requests in flight, and so the connections, of one call to a Dialer.
	maxWorkers = 16
	// namespacesPerWorker keeps a short list on one connection, as each new one costs a TLS handshake.
	namespacesPerWorker = 8
)

// forEach calls do for each namespace, several at a time, and starts no more after a fatal error.
// It returns the first fatal error in the list's order, or else the first of any kind.
func forEach(namespaces []string, fatal func(error) bool, do func(namespace string) error) error {
	errs := make([]error, len(namespaces))
	group, stopped := errgroup.WithContext(context.Background())
	group.SetLimit(min(maxWorkers, 1+(len(namespaces)-1)/namespacesPerWorker))
	for i, namespace := range namespaces {
		group.Go(func() error {
			if err := stopped.Err(); err != nil {
				return err
			}
			errs[i] = do(namespace)
			if fatal(errs[i]) {
				return errs[i]
			}
			return nil
		})
	}
	_ = group.Wait() // Its error is the first in time, which would make messages flap.
	if i := slices.IndexFunc(errs, fatal); i >= 0 {
		return errs[i]
	}
	return cmp.Or(errs...)
}

// listedClient answers Get from a list of the objects of that name in all namespaces, unless listed is nil.
type listedClient[T apiObject] struct {
	typedClient[T]
	listed    map[string]T
	namespace string
}

func (c listedClient[T]) Get(ctx context.Context, name string, options metav1.GetOptions) (T, error) {
	if c.listed == nil {
		return c.typedClient.Get(ctx, name, options)
	}
	object, found := c.listed[c.namespace]
	if !found {
		return object, statusFailure(http.StatusNotFound)
	}
	return object, nil
}

func byNamespace[T any, P interface {
	*T
	apiObject
}](items []T) map[string]P {
	objects := make(map[string]P, len(items))
	for i := range items {
		objects[P(&items[i]).GetNamespace()] = &items[i]
	}
	return objects
}
