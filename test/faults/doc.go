// Package faults drives the operator through random operations while its requests fail and its process is killed,
// and checks that nothing is lost. docs/faults.md says what is injected, and what is checked.
package faults
