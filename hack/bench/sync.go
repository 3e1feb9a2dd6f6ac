package main

import (
	"fmt"
	"strings"
	"time"
)

// stage is a moment in the sync of a commit. phase is that of its operation, and empty before there is one.
type stage struct{ sync, health, phase string }

var settled = stage{"Synced", "Healthy", "Succeeded"}

// stages are those of a commit whose pods fail for a while. Each changes what the operator keeps of an Application.
var stages = []stage{
	{"OutOfSync", "Healthy", ""},
	{"OutOfSync", "Healthy", "Running"},
	{"Synced", "Progressing", "Succeeded"},
	{"Synced", "Degraded", "Succeeded"},
	settled,
}

const statusJSON = `{"controllerNamespace": "argocd", "sourceType": "Directory", "reconciledAt": %[1]q,
	"health": {"status": %[2]q, "lastTransitionTime": %[1]q},
	"sync": {"status": %[3]q, "revision": %[4]q, "comparedTo": {"source": %[5]s, "destination": {"name": %[6]q}}},
	"resources": [%[7]s], "history": [%[8]s], "operationState": %[9]s}`

const (
	operationJSON = `{"initiatedBy": {"automated": true}, "retry": {"limit": 5}, "sync": {"prune": true, "revision": %q}}`
	historyJSON   = `{"id": %d, "revision": %q, "source": %s, "deployedAt": %q, "initiatedBy": {"automated": true}}`

	runningJSON   = `{"operation": %s, "phase": "Running", "startedAt": %q, "finishedAt": null, "message": null, "syncResult": null}`
	succeededJSON = `{"operation": %s, "phase": "Succeeded", "startedAt": %[2]q, "finishedAt": %[2]q,
		"message": "successfully synced (all tasks run)", "syncResult": {"revision": %[3]q, "source": %[4]s, "resources": [%[5]s]}}`

	resourceJSON = `{"group": "apps", "version": "v1", "kind": "Deployment", "namespace": "workloads", "name": "component-%02d", %s}`
)

// resourcesOf10KB make an Application of that size. Its status has each twice, as deployed and as synced.
const resourcesOf10KB = 26

// maxHistory is Argo CD's default revisionHistoryLimit.
const maxHistory = 10

func revisionOf(commit int) string { return fmt.Sprintf("%040x", commit) }

func timeOf(commit int) string { return time.Unix(int64(commit)*60, 0).UTC().Format(time.RFC3339) }

// operation is the Application's own field, which is set for as long as a sync runs.
func (s stage) operation(commit int) string {
	if s.phase != "Running" {
		return "null"
	}
	return fmt.Sprintf(operationJSON, revisionOf(commit))
}

func (a application) status(at stage, commit int) string {
	synced := commit
	if at.phase != "Succeeded" {
		synced = commit - 1
	}
	operationState := a.succeeded(synced)
	if at.phase == "Running" {
		operationState = fmt.Sprintf(runningJSON, at.operation(commit), timeOf(commit))
	}
	resources := a.eachResource(fmt.Sprintf(`"status": %q, "health": {"status": %q}`, at.sync, at.health))
	now := time.Now().UTC().Format(time.RFC3339)
	return fmt.Sprintf(statusJSON,
		now, at.health, at.sync, revisionOf(commit), a.source(), a.cluster, resources, a.history(synced), operationState)
}

func (a application) succeeded(commit int) string {
	operation := fmt.Sprintf(operationJSON, revisionOf(commit))
	results := a.eachResource(`"status": "Synced", "hookPhase": "Running", "syncPhase": "Sync", "message": "configured"`)
	return fmt.Sprintf(succeededJSON, operation, timeOf(commit), revisionOf(commit), a.source(), results)
}

func (a application) history(lastCommit int) string {
	var entries []string
	for commit := max(0, lastCommit+1-maxHistory); commit <= lastCommit; commit++ {
		entries = append(entries, fmt.Sprintf(historyJSON, commit, revisionOf(commit), a.source(), timeOf(commit)))
	}
	return strings.Join(entries, ",")
}

// eachResource lists the Application's resources, each with some more fields.
func (a application) eachResource(fields string) string {
	resources := make([]string, a.resources)
	for i := range resources {
		resources[i] = fmt.Sprintf(resourceJSON, i, fields)
	}
	return strings.Join(resources, ",")
}
