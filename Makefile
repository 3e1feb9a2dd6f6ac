SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:

BIN := $(CURDIR)/bin
FUZZTIME ?= 10m
OLDEST_KUBERNETES := 1.30.3
ARGOCD_VERSIONS ?= v2 v3
# Argo CD 3.6 needs a newer Go than the operator does. The go command fetches it.
ARGOCD_V3_GO := go1.27.3

CHART := charts/fleetcluster
DIST ?= dist
IMAGE ?= fleetcluster
VERSION ?= $(shell sed -n 's/^appVersion: //p' $(CHART)/Chart.yaml)
PLATFORMS ?= $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH)

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/fleetcluster
	go build -o bin/fleetcluster .

.PHONY: dist
dist: bin/helm bin/image bundle ## Build the image, binaries, chart, OLM bundle and install.yaml into dist/ (IMAGE, VERSION, PLATFORMS)
	@DIST='$(DIST)' IMAGE='$(IMAGE)' VERSION='$(VERSION)' PLATFORMS='$(PLATFORMS)' hack/dist.sh

.PHONY: bundle
bundle: bin/bundle ## Build and validate only the OLM bundle, into dist/bundle
	@"$$(command -v kubectl || echo "$$(hack/control-plane.sh)/kubectl")" kustomize config/olm | bin/bundle '$(DIST)/bundle' '$(VERSION)' '$(IMAGE)'

.PHONY: push
push: bin/image ## Push the image in dist/ (IMAGE=registry.example.com/fleetcluster)
	bin/image push '$(DIST)' '$(IMAGE):$(VERSION)'

.PHONY: demo
demo: ## Register, rotate and remove a cluster on local API servers (KEEP=1 leaves them up)
	@echo "Building the demo; the first build takes a few minutes."
	@go build -o bin/demo ./hack/demo
	@bin/demo $(if $(KEEP),--keep)

.PHONY: demo-argocd
demo-argocd: bin/argocd-v3 ## Watch real Argo CD deploy to a new cluster (Linux)
	@echo "Building the demo; the first build takes a few minutes."
	@go -C test/e2e build -o $(BIN)/demo-argocd ./demo
	@bin/demo-argocd

# The specs mostly wait, so several run at once. Each process has API servers of its own.
PROCS ?= 3
SPECS = bin/ginkgo $(if $(RACE),-race) -procs=$(PROCS) -timeout=45m -silence-skips

.PHONY: test
test: bin/ginkgo ## Run the unit tests, a short run under faults, and the controller suite (RACE=1, PROCS=3)
	go test -count=1 -timeout=45m $(if $(RACE),-race) $$(go list ./... | grep -Ev '/(controllers|test/(install|monitoring|release))$$')
	$(SPECS) -label-filter='!release' ./controllers

.PHONY: test-oldest
test-oldest: bin/ginkgo ## Run the core of the controller suite on the oldest Kubernetes that is supported
	KUBEBUILDER_ASSETS= KUBERNETES_VERSION=$(OLDEST_KUBERNETES) $(SPECS) -label-filter=core ./controllers

.PHONY: test-install
test-install: bin/helm bin/image bin/bundle bin/promtool ## Test the chart, config/default, the admission policies, the alerts and what `make dist` builds
	go -C hack/image test -count=1 .
	go test -count=1 -timeout=30m ./test/install ./test/monitoring

.PHONY: test-upgrade
test-upgrade: bin/ginkgo bin/apidiff ## Test an upgrade from the release, and that its public surface is kept (needs the full Git history)
	go test -count=1 ./test/release
	$(SPECS) -label-filter=release ./controllers

.PHONY: test-e2e
test-e2e: argocd producers bin/actionlint bin/helm ## Test against Argo CD's parser, Argo CD 3.6 with real producers, and the core on 2.14 (Linux; E2E_TRIES=20)
	go -C test/e2e test -count=1 ./contract/... ./examples/...
	$(if $(filter v3,$(ARGOCD_VERSIONS)),ARGOCD_VERSION=v3 go -C test/e2e test -count=1 -timeout=40m .)
	$(if $(filter v2,$(ARGOCD_VERSIONS)),ARGOCD_VERSION=v2 go -C test/e2e test -count=1 -timeout=40m . -ginkgo.label-filter=core)

.PHONY: argocd
argocd: $(ARGOCD_VERSIONS:%=bin/argocd-%) ## Build bin/argocd-v2 and bin/argocd-v3

.PHONY: producers
producers: bin/cluster-api bin/provider-kubernetes ## Build the Cluster API controller and a Crossplane provider

test-e2e: test-differential
.PHONY: test-differential
test-differential: $(ARGOCD_VERSIONS:%=bin/generate-%) ## Compare the Applications that we generate with Argo CD's (CASES=10000)
	go -C test/e2e test -count=1 -timeout=60m -v ./differential $(if $(word 2,$(ARGOCD_VERSIONS)),,-run /$(ARGOCD_VERSIONS)) $(CASES:%=-cases=%)

bin/generate-v3: TOOLCHAIN := GOTOOLCHAIN=$(ARGOCD_V3_GO)
bin/generate-%: hack/argocd-%/go.mod hack/argocd-%/generate/main.go hack/argocd-%/generate/reconcile.go
	$(TOOLCHAIN) go -C hack/argocd-$* build -o $(CURDIR)/$@ ./generate

# Without cgo, the operator is as "make dist" builds it.
.PHONY: bench
bench: ## Measure speed and memory against a real API server (Linux; ARGS=-clusters=10000)
	CGO_ENABLED=0 go run ./hack/bench $(ARGS)

SEEDS ?= 1,2,3,4
OPERATIONS ?= 50000
KILLS ?= 1000
# A run mostly waits for its operator, so several go at once. Each has an API server of its own.
RUNS_AT_ONCE ?= 4

.PHONY: soak
soak: ## Make OPERATIONS random operations under faults, with KILLS kills, shared among SEEDS
	go test -count=1 -timeout=6h -parallel=$(RUNS_AT_ONCE) -v ./test/faults -soak -seeds=$(SEEDS) -operations=$(OPERATIONS) -kills=$(KILLS)

# By default, Go spends up to a minute on shrinking each new input, which leaves no time to fuzz.
FUZZFLAGS = -run '^$$' -fuzztime $(FUZZTIME) -fuzzminimizetime 10x

FUZZ ?= $(shell grep -rhoE '^func Fuzz[A-Za-z]+' --include='*_test.go' internal | cut -c6-)

.PHONY: fuzz
fuzz: ## Run each fuzz target for FUZZTIME (FUZZ=FuzzRead picks some; -j runs several at once)
	@$(MAKE) --no-print-directory --keep-going $(FUZZ:%=fuzz-%)

fuzz-%:
	go test ./$(dir $(shell grep -rl '^func $*[^A-Za-z]' --include='*_test.go' internal)) -fuzz '^$*$$' $(FUZZFLAGS)

.PHONY: lint
lint: bin/golangci-lint ## Run go vet and golangci-lint
	go vet ./...
	go -C test/e2e vet ./...
	bin/golangci-lint run
	cd test/e2e && $(BIN)/golangci-lint run
	cd hack/image && $(BIN)/golangci-lint run
	cd hack/bundle && $(BIN)/golangci-lint run

.PHONY: generate
generate: bin/controller-gen ## Write deepcopy code, the CRDs and RBAC, and the chart's copies
	bin/controller-gen object crd rbac:roleName=fleetcluster paths=./api/... paths=./controllers/... \
		output:crd:dir=config/crd output:rbac:dir=config/rbac
	cp config/crd/fleetcluster.dev_fleetclusters.yaml $(CHART)/files/generated/crd.yaml
	cp config/crd/fleetcluster.dev_fleetclustersets.yaml $(CHART)/files/generated/set-crd.yaml
	cp config/rbac/role.yaml $(CHART)/files/generated/role.yaml
	cp config/policy/source-access/policy.yaml $(CHART)/files/generated/source-access.yaml
	cp config/policy/tenant-limits/policy.yaml $(CHART)/files/generated/tenant-limits.yaml
	cp config/policy/source-access/set-policy.yaml $(CHART)/files/generated/set-source-access.yaml
	cp config/policy/tenant-limits/set-policy.yaml $(CHART)/files/generated/set-tenant-limits.yaml
	cp config/policy/tenant-limits/approval-policy.yaml $(CHART)/files/generated/tenant-approvals.yaml

.PHONY: verify
verify: ## Fail if a generated file or go.mod is stale
	hack/verify-generated.sh
	go mod tidy -diff
	go -C hack/image mod tidy -diff
	go -C hack/bundle mod tidy -diff

bin/ginkgo: go.mod
	go build -o $(BIN)/ github.com/onsi/ginkgo/v2/ginkgo

bin/apidiff: hack/apidiff/go.mod
	go -C hack/apidiff build -o $(BIN)/ golang.org/x/exp/cmd/apidiff

bin/controller-gen: hack/tools/go.mod
	go -C hack/tools build -o $(BIN)/ sigs.k8s.io/controller-tools/cmd/controller-gen

bin/golangci-lint: hack/lint/go.mod
	go -C hack/lint build -o $(BIN)/ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

bin/actionlint: hack/actionlint/go.mod
	go -C hack/actionlint build -o $(BIN)/ github.com/rhysd/actionlint/cmd/actionlint

bin/helm: hack/helm/go.mod
	go -C hack/helm build -o $(BIN)/ helm.sh/helm/v4/cmd/helm

# The tag leaves out service discovery, and with it every cloud's SDK.
bin/promtool: hack/promtool/go.mod
	@echo "Building promtool, to test the alerts; this takes a few minutes, once."
	go -C hack/promtool build -tags remove_all_sd -o $(BIN)/ github.com/prometheus/prometheus/cmd/promtool

bin/cluster-api: hack/cluster-api/go.mod
	@echo "Building the Cluster API controller; this takes a few minutes, once."
	go -C hack/cluster-api build -o $(CURDIR)/$@ sigs.k8s.io/cluster-api

bin/provider-kubernetes: hack/provider-kubernetes/go.mod
	@echo "Building Crossplane's provider-kubernetes; this takes a few minutes, once."
	go -C hack/provider-kubernetes build -o $(CURDIR)/$@ github.com/crossplane-contrib/provider-kubernetes/cmd/provider

bin/bundle: hack/bundle/go.mod $(wildcard hack/bundle/*.go)
	go -C hack/bundle build -o $(BIN)/ .

bin/image: hack/image/go.mod $(wildcard hack/image/*.go)
	go -C hack/image build -o $(BIN)/ .

bin/argocd-v3: TOOLCHAIN := GOTOOLCHAIN=$(ARGOCD_V3_GO)
bin/argocd-%: hack/argocd-%/go.mod
	@echo "Building Argo CD $*; this takes five to ten minutes."
	$(TOOLCHAIN) go -C hack/argocd-$* build -o $(CURDIR)/$@ github.com/argoproj/argo-cd/$*/cmd
