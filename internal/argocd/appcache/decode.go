package appcache

import (
	"encoding/json"
	"errors"
	"io"

	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// item is an object as a reflector takes it. A bookmark has only metadata.
type item struct {
	metav1.PartialObjectMetadata
	object *applications.Object
	// status is an Application's.
	status *applications.Status
}

func newItem(object *applications.Object, resourceVersion string) *item {
	decoded := &item{object: object}
	decoded.ObjectMeta = metav1.ObjectMeta{Namespace: object.Namespace, Name: object.Name, ResourceVersion: resourceVersion}
	return decoded
}

// decoder trims each object as it streams in.
//
// It stands in for the dynamic client and a transform. For 5,000 Applications of 10 KB, those took a heap of 454 MiB
// where the API server cannot stream a list, or four times the CPU with pages; this takes 8 MiB. They also took nearly
// three times the CPU for each event.
type decoder struct {
	kind   applications.Kind
	stream *json.Decoder
}

func (d decoder) list() (*metainternalversion.List, error) {
	list := &metainternalversion.List{}
	err := d.fields(func(key json.Token) error {
		switch key {
		case "metadata":
			return d.stream.Decode(&list.ListMeta)
		case "items":
			return d.elements(func() error {
				decoded, err := d.item()
				list.Items = append(list.Items, decoded)
				return err
			})
		default:
			return d.skip()
		}
	})
	return list, err
}

// item takes an Application straight from the stream, as Argo CD changes their status all the time.
func (d decoder) item() (*item, error) {
	if d.kind != applications.KindApplication {
		var data json.RawMessage
		err := d.stream.Decode(&data)
		return newItem(applications.Decode(d.kind, data)), err
	}
	var manifest applications.Manifest
	err := d.stream.Decode(&manifest)
	if _, broken := errors.AsType[*json.UnmarshalTypeError](err); broken {
		err = nil // One broken object hides no other.
	}
	decoded := newItem(manifest.Application(), manifest.Metadata.ResourceVersion)
	decoded.status = manifest.ApplicationStatus()
	return decoded, err
}

// fields calls decodeValue for each key of the next JSON object.
func (d decoder) fields(decodeValue func(key json.Token) error) error {
	return d.elements(func() error {
		key, err := d.stream.Token()
		if err != nil {
			return err
		}
		return decodeValue(key)
	})
}

// elements calls decodeNext until the end of the next JSON array or object. A null is empty.
func (d decoder) elements(decodeNext func() error) error {
	opening, err := d.stream.Token()
	if err != nil || opening == nil {
		return err
	}
	for d.stream.More() {
		if err := decodeNext(); err != nil {
			return err
		}
	}
	_, err = d.stream.Token()
	return err
}

func (d decoder) skip() error { return d.stream.Decode(new(json.RawMessage)) }

// eventDecoder implements watch.Decoder.
type eventDecoder struct {
	decoder
	body io.Closer
}

// Decode relies on the API server, which sends an event's type before its object.
func (d eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	var event watch.Event
	err := d.fields(func(key json.Token) (err error) {
		switch key {
		case "type":
			return d.stream.Decode(&event.Type)
		case "object":
			event.Object, err = d.objectOf(event.Type)
			return err
		default:
			return d.skip()
		}
	})
	return event.Type, event.Object, err
}

func (d eventDecoder) objectOf(eventType watch.EventType) (runtime.Object, error) {
	switch eventType {
	case "":
		return nil, errors.New("a watch event has no type")
	case watch.Error:
		status := &metav1.Status{}
		return status, d.stream.Decode(status)
	case watch.Bookmark:
		bookmark := &item{}
		return bookmark, d.stream.Decode(bookmark)
	default:
		return d.item()
	}
}

func (d eventDecoder) Close() { _ = d.body.Close() }
