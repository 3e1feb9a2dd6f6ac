package controllers

import (
	"maps"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// readings has one reading per object, from which each scrape makes its series. So none outlives its object or
// its reason, and a standby, which reconciles nothing, exports none.
type readings[R any] struct {
	mutex    sync.Mutex
	byObject map[types.NamespacedName]R
}

func (r *readings[R]) update(key types.NamespacedName, change func(*R)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.byObject == nil {
		r.byObject = map[types.NamespacedName]R{}
	}
	reading := r.byObject[key]
	change(&reading)
	r.byObject[key] = reading
}

func (r *readings[R]) forget(key types.NamespacedName) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.byObject, key)
}

// snapshot returns a copy, so that a slow scrape holds up no worker.
func (r *readings[R]) snapshot() map[types.NamespacedName]R {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return maps.Clone(r.byObject)
}

// Every series has these labels.
const (
	namespaceLabel = "namespace"
	nameLabel      = "name"
)

func objectMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("fleetcluster_"+name, help, append([]string{namespaceLabel, nameLabel}, labels...), nil)
}

// objectSeries sends the series of one object.
type objectSeries struct {
	to              chan<- prometheus.Metric
	namespace, name *dto.LabelPair
}

func seriesOf(key types.NamespacedName, to chan<- prometheus.Metric) objectSeries {
	return objectSeries{
		to:        to,
		namespace: &dto.LabelPair{Name: new(namespaceLabel), Value: &key.Namespace},
		name:      &dto.LabelPair{Name: new(nameLabel), Value: &key.Name},
	}
}

func (s objectSeries) gauge(description *prometheus.Desc, value float64, labels ...string) {
	s.send(description, prometheus.GaugeValue, value, labels...)
}

func (s objectSeries) send(description *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
	labels = append([]string{s.namespace.GetValue(), s.name.GetValue()}, labels...)
	s.to <- objectSample{Metric: prometheus.MustNewConstMetric(description, kind, value, labels...), of: s}
}

// objectSample shares two labels with the other series of its object. A scrape holds all series at once,
// and their labels would be half of its memory.
type objectSample struct {
	prometheus.Metric
	of objectSeries
}

func (s objectSample) Write(sample *dto.Metric) error {
	err := s.Metric.Write(sample)
	for i, label := range sample.GetLabel() {
		switch label.GetName() {
		case namespaceLabel:
			sample.Label[i] = s.of.namespace
		case nameLabel:
			sample.Label[i] = s.of.name
		}
	}
	return err
}

// conditionReading is a condition that is true or false. Any other has no reason.
type conditionReading struct {
	isTrue bool
	reason string
}

func readCondition(conditions []metav1.Condition, conditionType string) conditionReading {
	condition := meta.FindStatusCondition(conditions, conditionType)
	if condition == nil || condition.Status == metav1.ConditionUnknown {
		return conditionReading{}
	}
	return conditionReading{isTrue: condition.Status == metav1.ConditionTrue, reason: condition.Reason}
}

func oneIf(isTrue bool) float64 {
	if isTrue {
		return 1
	}
	return 0
}
