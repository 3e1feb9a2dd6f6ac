#!/usr/bin/env bash
# Fails if `make generate` changes anything. Uncommitted work is fine: the tree is compared with itself.
set -euo pipefail
cd "$(dirname "$0")/.."

checksums() {
  git ls-files -z --cached --others --exclude-standard | sort -zu | while IFS= read -rd '' file; do
    if [[ -f $file ]]; then cksum "$file"; fi
  done
}

before=$(checksums)
make --no-print-directory generate
if ! stale=$(diff <(echo "$before") <(checksums)); then
  echo "These generated files were stale. They are now up to date; commit them:" >&2
  awk '/^>/ {print "  " $4}' <<<"$stale" >&2
  exit 1
fi
