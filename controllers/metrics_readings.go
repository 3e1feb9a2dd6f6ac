package controllers

import (
	"maps"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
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

func objectMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("fleetcluster_"+name, help, append([]string{"namespace", "name"}, labels...), nil)
}

// gaugesOf returns a function that sends one series of an object.
func gaugesOf(key types.NamespacedName, series chan<- prometheus.Metric) func(*prometheus.Desc, float64, ...string) {
	return func(description *prometheus.Desc, value float64, labels ...string) {
		labels = append([]string{key.Namespace, key.Name}, labels...)
		series <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
	}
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
