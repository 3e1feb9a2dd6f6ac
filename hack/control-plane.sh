#!/usr/bin/env bash
# Prints the folder that holds kube-apiserver, etcd and kubectl, fetching them into bin/ if need be.
#
#   KUBEBUILDER_ASSETS   a folder to use as it is
#   KUBERNETES_VERSION   the version to fetch
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
version=${KUBERNETES_VERSION:-1.34.3}
home=$root/bin/kubernetes-$version
lock=$home.lock

say() { echo "control-plane: $*" >&2; }

complete() { [[ -x $1/kube-apiserver && -x $1/etcd && -x $1/kubectl ]]; }

# A symbolic link is the lock: it is made atomically, names its holder, and needs no flock(1), which macOS lacks.
acquire_lock() {
  local holder told=
  until ln -s $$ "$lock" 2>/dev/null; do
    holder=$(readlink "$lock") || continue
    if ! kill -0 "$holder" 2>/dev/null; then
      rm -f "$lock"
      continue
    fi
    [[ -n $told ]] || say "waiting for process $holder, which is fetching Kubernetes $version"
    told=yes
    sleep 1
  done
  trap 'rm -f "$lock"' EXIT
}

from_conda_forge() {
  say "fetching Kubernetes $version and etcd from conda-forge (once; a few hundred megabytes)"
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
    "kubernetes-server=$version" "kubernetes-client=$version" etcd >&2
}

from_setup_envtest() {
  # envtest is not released for every patch version.
  local release=${version%.*}.x assets
  say "fetching Kubernetes $release and etcd with setup-envtest (once; it is compiled first)"
  assets=$(go -C "$root/hack/tools" tool setup-envtest use "$release" --bin-dir "$root/bin/envtest" --print path)
  mkdir "$1"
  cp -R "$assets" "$1/bin"
  chmod -R u+w "$1" "$root/bin/envtest"
  rm -rf "$root/bin/envtest"
}

if [[ -n ${KUBEBUILDER_ASSETS:-} ]]; then
  if ! complete "$KUBEBUILDER_ASSETS"; then
    say "KUBEBUILDER_ASSETS=$KUBEBUILDER_ASSETS must hold kube-apiserver, etcd and kubectl"
    exit 1
  fi
  cd "$KUBEBUILDER_ASSETS" && pwd
  exit
fi

if ! complete "$home/bin"; then
  mkdir -p "$root/bin"
  [[ -w $root/bin ]] || { say "cannot write to $root/bin"; exit 1; }
  acquire_lock
fi

# Whoever held the lock may have fetched them meanwhile.
if ! complete "$home/bin"; then
  # Fetch aside and rename, so that nobody sees half an installation.
  rm -rf "$home" "$home.partial"
  if command -v micromamba >/dev/null; then
    from_conda_forge "$home.partial"
  else
    from_setup_envtest "$home.partial"
  fi
  mv "$home.partial" "$home"
fi

echo "$home/bin"
