package appcache

import (
	"encoding/json"
	"errors"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// item is an object as a reflector takes it.
type item struct {
	metav1.PartialObjectMetadata
	object *applications.Object
}

// decodeFields calls field for each key of the next JSON object, to decode its value.
func decodeFields(stream *json.Decoder, field func(key json.Token) error) error {
	_, err := stream.Token()
	for err == nil && stream.More() {
		var key json.Token
		if key, err = stream.Token(); err == nil {
			err = field(key)
		}
	}
	if err == nil {
		_, err = stream.Token()
	}
	return err
}

func (c collection) decodeList(stream *json.Decoder, each func(*applications.Object)) (list metav1.ListMeta, err error) {
	err = decodeFields(stream, func(key json.Token) error {
		if key == "metadata" {
			return stream.Decode(&list)
		} else if key != "items" {
			return stream.Decode(new(json.RawMessage))
		}
		if opening, err := stream.Token(); opening == nil {
			return err
		}
		for stream.More() {
			decoded, err := c.decodeItem(stream)
			if err != nil {
				return err
			}
			each(decoded.object)
		}
		_, err := stream.Token()
		return err
	})
	return list, err
}

// decodeItem takes an Application straight from the stream, as Argo CD changes their status all the time.
func (c collection) decodeItem(stream *json.Decoder) (*item, error) {
	decoded := &item{}
	if c.kind != applications.KindApplication {
		var data json.RawMessage
		err := stream.Decode(&data)
		decoded.object, decoded.ResourceVersion = applications.Decode(c.kind, data)
		return decoded, err
	}
	var manifest applications.Manifest
	err := stream.Decode(&manifest)
	if _, broken := errors.AsType[*json.UnmarshalTypeError](err); broken {
		err = nil // One broken object hides no other.
	}
	decoded.object, decoded.ResourceVersion = manifest.Application(), manifest.Metadata.ResourceVersion
	return decoded, err
}

// eventDecoder implements watch.Decoder.
type eventDecoder struct {
	collection collection
	body       io.Closer
	stream     *json.Decoder
}

// Decode relies on the API server, which sends an event's type before its object.
func (d *eventDecoder) Decode() (eventType watch.EventType, object runtime.Object, err error) {
	err = decodeFields(d.stream, func(key json.Token) (err error) {
		switch {
		case key == "type":
			return d.stream.Decode(&eventType)
		case key != "object":
			return d.stream.Decode(new(json.RawMessage))
		case eventType == "":
			return errors.New("a watch event has no type")
		case eventType == watch.Error:
			object = &metav1.Status{}
			return d.stream.Decode(object)
		default:
			object, err = d.collection.decodeItem(d.stream)
			return err
		}
	})
	return eventType, object, err
}

func (d *eventDecoder) Close() { _ = d.body.Close() }
