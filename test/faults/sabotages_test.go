//go:build sabotage

package faults

const (
	readSource = "if in.Connection, in.SourceOmissions, in.ConnectionErr = r.Rules.Connect(fc, data); in.ConnectionErr != nil {"
	syncing    = "sync the Applications"
)

var sabotages = []sabotage{{
	name: "unregister a cluster whose source is missing", caught: secretLost,
	file: "internal/registration/decide.go", old: "desired := d.render()",
	wrong: `if BROKEN && d.Own() != nil && problem.Reason(d.Inputs.ConnectionErr) == v1alpha1.ReasonSourceNotFound {
		d.Action, d.Secret = ActionDelete, nil
		return
	}
	OLD`,
	share: share{declarations, 4}, weights: map[string]int{"corrupt the source": 1, "fix the source": 1},
}, {
	name: "take a failed delete for a finished one", caught: secretOutlives,
	file: "internal/argocd/secretstore/store.go", old: `failedWrite("deleting", secret, err)`,
	wrong: "map[bool]error{false: OLD}[BROKEN]",
	share: share{declarations, 8}, weights: map[string]int{"create": 9, "delete": 9, "approve": 9, "rewrite the source": 1},
}, {
	name: "prune while the inventory is invalid", caught: labelLost,
	file: "internal/registration/metadata.go", old: "origins = origins.Over(last)",
	wrong: "if !BROKEN { OLD }",
	share: share{declarations, 4}, weights: map[string]int{"corrupt the inventory": 2, "fix the inventory": 1, "edit a label": 6},
}, {
	name: "fall back on a remembered source", caught: credentialWrong,
	file: "internal/inputs/inputs.go", old: "func (r Reader) source(",
	wrong: `OLD ctx context.Context, key types.NamespacedName, user string) (map[string][]byte, error) {
		data, err := r.liveSource(ctx, key, user)
		if BROKEN {
			return orRemembered(key.Name, data, err)
		}
		return data, err
	}

	func (r Reader) liveSource(`,
	share: share{declarations, 4}, weights: map[string]int{"rotate": 1, "tamper: delete the Secret": 3},
}, {
	name: "update a Secret that has not changed", caught: idleWrite,
	file: "internal/registration/decide.go", old: "case d.Current != nil && len(argocd.Changes(d.Current, desired)) == 0",
	wrong: "OLD && !BROKEN",
	share: share{declarations, 2}, weights: map[string]int{"rewrite the source": 1},
}, {
	name: "load a source as kubectl does", caught: sourceObeyed,
	file: "internal/inputs/inputs.go", old: readSource,
	wrong: "if BROKEN { validate(data) }\nOLD",
	share: share{declarations, 4}, weights: map[string]int{"corrupt the source": 1, "fix the source": 1},
}, {
	name: "quote a source that is invalid", caught: tokenLeaked,
	file: "internal/inputs/inputs.go", old: readSource,
	wrong: `OLD
	if BROKEN { in.ConnectionErr = fmt.Errorf("%s: %w", data["kubeconfig"], in.ConnectionErr) }`,
	share: share{declarations, 4}, weights: map[string]int{"corrupt the source": 1, "fix the source": 1},
}, {
	name: "forget in an outage that a token has worked", caught: workingTokenLost,
	file: "internal/registration/rotation_verdict.go", old: "case !d.Connection.Verified",
	wrong: "OLD || BROKEN",
	share: share{rotations, 6}, weights: map[string]int{"rotate": 2, "offer a bad token": 2, "begin an outage": 1, "end the outage": 2},
}, {
	name: "use the source's token while the account has none", caught: sourceTokenPassedOn,
	file: "internal/registration/rotation.go", old: "d.accountToken()}); offered.Credential.IsZero() {",
	wrong: "OLD\nif BROKEN { return d.Inputs.Connection, true }",
	share: share{accounts, 4}, weights: map[string]int{"rotate": 3, "delete the account or a role": 1, "begin an outage": 1, "end the outage": 2},
}, {
	name: "release the finalizer before the account is removed", caught: accountOutlives,
	file: "internal/registration/deletion.go", old: "waited && removed",
	wrong: "OLD || waited && BROKEN",
	share: share{accounts, 2}, weights: map[string]int{"create": 9, "delete": 1, "approve": 9, "rotate": 3},
}, {
	name: "repair a Secret without waiting for Applications", caught: workloadsAtRisk,
	file: "internal/registration/wait.go", old: "d.waitedFor = cluster",
	wrong: "if BROKEN { return false }\nOLD",
	share: share{removals, 3}, weights: map[string]int{syncing: 9, "tamper: delete the Secret": 1, "rotate": 1},
}, {
	name: "release the finalizer without waiting for Applications", caught: workloadsAtRisk,
	file: "internal/registration/deletion.go", old: "cluster := d.leaving()",
	wrong: "if BROKEN { return true }\nOLD",
	share: share{removals, 4}, weights: map[string]int{syncing: 9, "create": 9, "delete": 2, "approve": 30, "rotate": 9},
}, {
	name: "end a wait at its limit", caught: workloadsAtRisk,
	file: "internal/registration/approval.go", old: "wait.Approved = fc.IsApproved(wait.ID)",
	wrong: "OLD || BROKEN && !d.Now.Before(limit)",
	share: share{removals, 3}, weights: map[string]int{syncing: 2, "tamper: delete the Secret": 1, "rotate": 9},
}, {
	name: "take a drain for complete once the labels are off", caught: drainCutShort,
	file: "internal/registration/deletion.go", old: "d.Checks == nil || !relabels &&",
	wrong: "!relabels && BROKEN || OLD",
	share: share{removals, 4}, weights: map[string]int{syncing: 2, "create": 9, "delete with a drain": 1, "approve": 30, "rotate": 9},
}, {
	name: "refill the budget on a restart", caught: budgetExceeded,
	file: "internal/guard/guard.go", old: "ledger := budget.NewLedger(g.Rules.Budget, recorded)",
	wrong: "if BROKEN { recorded = nil }\nOLD",
	share: share{removals, 5}, weights: map[string]int{"edit a label": 1, "restore the labels": 5, "approve": 30, "rotate": 5},
}, {
	name: "count a protected cluster against the budget", caught: protectionIgnored,
	file: "internal/registration/removal.go", old: "case d.Protected()",
	wrong: "OLD && !BROKEN",
	share: share{removals, 1}, weights: map[string]int{"edit a label": 1, "rotate": 9},
}, {
	name: "take a set that cannot be evaluated for unaffected", caught: unknownTakenAsSafe,
	file: "internal/registration/cost.go", old: "if len(e.Unknown) > 0",
	wrong: "OLD && !BROKEN",
	share: share{removals, 1}, weights: map[string]int{"edit the plugin's label": 1, "rotate": 9},
}, {
	name: "take an object that stops matching for deleted", caught: fleetClusterLost,
	file: "internal/discovery/missing.go", old: "v.Problem = notConfirmed(m.Object, e.Fate)",
	wrong: "OLD\nv.Delete = BROKEN",
	share: share{discovered, 3}, weights: map[string]int{"unselect": 1, "select": 1, "rotate": 2},
}}
