package impact

import (
	"slices"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// application is one that a set generates, with where it deploys to.
type application struct {
	*generate.Application
	destination Destination
	namespace   string
}

func newApplication(generated *generate.Application) *application {
	field := func(name string) string { return template.TextAt(generated.Manifest, "spec", "destination", name) }
	return &application{
		Application: generated,
		destination: Destination{Name: field("name"), Server: field("server")},
		namespace:   field("namespace"),
	}
}

func isForSecret(a *application) bool {
	return slices.ContainsFunc(a.Clusters, func(c *generate.Cluster) bool { return c.Secret() != nil })
}

// identity is the same for two applications if they are certain to be the same Applications.
type identity struct{ name, premise, overrides string }

func (a *application) identity() identity { return identity{a.Name, a.Premise, a.Overrides} }

func (a *application) automated(field string) any {
	value, _ := template.LookUp(a.Manifest, []string{"spec", "syncPolicy", "automated", field})
	return value
}

// prunes reports whether it is certain to prune by itself.
func (a *application) prunes() bool {
	enabled := a.automated("enabled")
	return a.automated("prune") == true && (enabled == nil || enabled == true)
}

// mayPrune is true too where that is opaque.
func (a *application) mayPrune() bool {
	prune := a.automated("prune")
	_, isText := prune.(string)
	return (prune == true || isText) && a.automated("enabled") != false
}

// isCountless reports whether it stands for any number of Applications. A name that is known stands for one.
func (a *application) isCountless() bool { return a.Premise != "" && template.IsOpaque(a.Name) }
