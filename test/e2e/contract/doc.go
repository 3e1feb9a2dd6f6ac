// Package contract has Argo CD's own code judge the Secrets that the operator renders. It starts and dials nothing.
//
// To cover a new login, add it to logins in cases_test.go and take its fields off leftOut in fields_test.go.
package contract
