// Package faults drives the operator through random operations while its requests fail and its process is killed,
// and checks that nothing is lost. docs/development.md says how to run it.
package faults
