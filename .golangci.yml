version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - ginkgolinter
    - gocritic
    - gocyclo
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocyclo:
      min-complexity: 20
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        text: dot-imports
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [fleetcluster.dev/]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
