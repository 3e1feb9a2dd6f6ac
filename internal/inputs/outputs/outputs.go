// Package outputs turns what infrastructure leaves in ConfigMaps and Secrets into annotations, for annotationsFrom.
package outputs
