#!/usr/bin/env bash
# envtest runs this through a link named etcd or kube-apiserver, beside a link named assets.
# It adds what envtest cannot do: a stop is a crash, and the server does not outlive a test that was killed.

"${0%/*}/assets/${0##*/}" "$@" &
server=$!
trap 'kill -KILL $server' TERM

(while kill -0 $PPID; do sleep 1; done; kill $$) &>/dev/null &
watchdog=$!

wait $server
status=$?
kill $watchdog 2>/dev/null
wait
exit $status
