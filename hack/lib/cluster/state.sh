# shellcheck shell=bash
# A cluster's names and folder, and the processes that belong to it.

export CLUSTER_NAME=${CLUSTER_NAME:-main}
[[ $CLUSTER_NAME =~ ^[a-z0-9]{1,20}$ ]] ||
  die "CLUSTER_NAME is '$CLUSTER_NAME', but must be at most 20 lower-case letters and digits"

STATE=/var/local/trainyard/$CLUSTER_NAME
PREFIX=trainyard-$CLUSTER_NAME  # of its network namespaces and cgroups
HUB_IP=10.213.0.1
NODE_GRACE=${CLUSTER_NODE_GRACE:-50}
export STATE PREFIX HUB_IP NODE_GRACE

# Not `ip netns exec`: that hides /sys/fs/cgroup, which a test needs in order to start a node.
IN_HUB=(nsenter "--net=/run/netns/$PREFIX-hub"
  env -u HTTP_PROXY -u HTTPS_PROXY -u http_proxy -u https_proxy
  "KUBECONFIG=$STATE/kubeconfig" "KUBECACHEDIR=$STATE/cache" "TRAINYARD_CLUSTER=$STATE")
PATH=$STATE/bin:$BUILD/bin:$PATH:/usr/sbin:/sbin

hub() { "${IN_HUB[@]}" "$@"; }

# Tells a process from any that gets its id later, in this boot or another.
fingerprint() { echo "$(</proc/sys/kernel/random/boot_id)/$(sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | cut -d' ' -f20)"; }

# daemon NAME CMD...: runs CMD in a session of its own, with its output in the log NAME.
daemon() {
  setsid "${@:2}" >>"$STATE/log/$1" 2>&1 </dev/null &
  echo "$! $(fingerprint $!)" >"$STATE/pid/$1"
  disown
}

running() {
  local pid recorded
  [[ -f $STATE/pid/$1 ]] && read -r pid recorded <"$STATE/pid/$1" && [[ $(fingerprint "$pid") == "$recorded" ]] &&
    [[ $(ps -o stat= -p "$pid") != Z* ]]
}

# A node's process 1 ends only after all its pods have, so an empty session means that they are gone.
kill_daemon() {
  local pid
  if running "$1"; then
    read -r pid _ <"$STATE/pid/$1"
    kill -KILL -- "-$pid"
    timeout 120 pidwait --session "$pid" || (($? == 1)) || die "$1 (process $pid) does not end"
  fi
  rm -f "$STATE/pid/$1"
}

# await NAME CMD...: repeats CMD until it succeeds. Shows the log of the daemon NAME if that ends or time runs out.
await() {
  local name=$1 deadline=$((SECONDS + 300)) output problem log
  until output=$("${@:2}" 2>&1); do
    running "$name" || problem="$name has ended"
    ((SECONDS < deadline)) || problem="$name is not ready after five minutes"
    if [[ ${problem:-} ]]; then
      for log in "$STATE/log/$name"*; do tail -v -n 15 "$log" >&2; done
      die "$problem. '${*:2}' says: ${output:-nothing}"
    fi
    sleep 0.3
  done
}
