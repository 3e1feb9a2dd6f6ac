// Package budget limits how many clusters of one Argo CD may have a removal at once. It knows no client and no clock.
package budget

import (
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Budget is what the operator's flags say.
type Budget struct {
	Limit         Limit
	Window, Delay time.Duration
}

// Counts reports whether a removal that was carried out at some time still counts against the budget.
func (b Budget) Counts(at, now time.Time) bool { return now.Sub(at) < b.Window }

// Limit is a number of clusters, or a percentage. The zero value is no limit. It is a flag's value.
type Limit struct {
	value *intstr.IntOrString
}

// DefaultLimit is in force unless a flag says otherwise.
var DefaultLimit = Limit{value: new(intstr.FromString("10%"))}

// off is how no limit is spelt.
const off = "off"

// Set reads N, P% or off. Empty is the default, so that a variable which is left unset turns nothing off.
func (l *Limit) Set(text string) error {
	switch text {
	case off:
		*l = Limit{}
		return nil
	case "":
		*l = DefaultLimit
		return nil
	}
	value := intstr.Parse(text)
	ofHundred, err := intstr.GetScaledValueFromIntOrPercent(&value, 100, true)
	if err != nil || ofHundred < 0 || value.Type == intstr.String && ofHundred > 100 {
		return errors.New("give a number of clusters, such as 3; a percentage up to 100, such as 10%; or off")
	}
	l.value = &value
	return nil
}

func (l *Limit) String() string {
	if !l.IsSet() {
		return off
	}
	return l.value.String()
}

// Type implements pflag.Value.
func (*Limit) Type() string { return "N|P%|off" }

// IsSet reports whether there is a limit.
func (l *Limit) IsSet() bool { return l.value != nil }

// Of returns how many of a fleet's clusters may have a removal. A percentage rounds up.
func (l *Limit) Of(clusters int) int {
	allowed, _ := intstr.GetScaledValueFromIntOrPercent(l.value, clusters, true) // Set has checked it.
	return allowed
}
