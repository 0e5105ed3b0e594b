# shellcheck shell=bash
# A node as seen from outside: its network, its configuration, its start and its images. boot-node is the inside.

# write_node_config NODE ADDRESS POD_NETWORK
write_node_config() {
  local dir=$STATE/$1
  mkdir -p "$dir"/{cni,lib,log}
  cat >"$dir/containerd.toml" <<END
version = 2
root = "$dir/containerd"
# These two would create /opt/containerd and load a kernel module.
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[grpc]
address = "$dir/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/trainyard-pause:$VERSION"
restrict_oom_score_adj = true  # lowering it needs CAP_SYS_RESOURCE
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$STATE/bin"
conf_dir = "$dir/cni"
END
  # Routed rather than bridged, so that Services work between the pods of one node without br_netfilter.
  cat >"$dir/cni/10-pods.conflist" <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp",
  "ipam": {"type": "host-local", "subnet": "$3", "routes": [{"dst": "0.0.0.0/0"}], "dataDir": "/run/ipam"}}]}
END
  cat >"$dir/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: $2
containerRuntimeEndpoint: unix://$dir/containerd.sock
authentication: {x509: {clientCAFile: $STATE/pki/ca.crt}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: [$HUB_IP]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: $STATE/plugins
nodeLeaseDurationSeconds: $((NODE_GRACE * 4 / 5))  # renewed every quarter of this
failSwapOn: false
failCgroupV1: false
oomScoreAdj: 0
featureGates: {KubeletInUserNamespace: true}  # tolerates the sysctls and rlimits that it may not set
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100  # a collected image could not be pulled again
END
}

# add_node NUMBER
add_node() {
  local node=node$1 address=${HUB_IP%.*}.$((10 + $1)) pods=10.215.$1.0/24
  ip netns add "$PREFIX-$node"
  hub ip link add "$node" type veth peer name eth0 netns "$PREFIX-$node"
  hub ip link set "$node" master br0 up
  hub ip route add "$pods" via "$address"
  ip -netns "$PREFIX-$node" -batch - <<END
link set lo up
address add $address/24 dev eth0
link set eth0 up
route add default via $HUB_IP
END
  ip netns exec "$PREFIX-$node" sysctl -qw net.ipv4.ip_forward=1
  write_node_config "$node" "$address" "$pods"
  start_node "$node"
}

start_node() {
  rm -f "$STATE/$1/containerd.sock"
  daemon "$1" "$ROOT/hack/lib/cluster/boot-node" "$1"
  await "$1" test -S "$STATE/$1/containerd.sock"
}

await_node() { await "$1" hub kubectl wait --for=condition=Ready "node/$1" --timeout=1s; }

node_names() { find "$STATE" -maxdepth 1 -name 'node*' -printf '%f\n' | sort; }

# import_archive ARCHIVE: puts an OCI archive's image on every node.
import_archive() {
  local node nodes
  nodes=$(node_names)
  [[ $nodes ]] || die "the cluster has no nodes to hold an image"
  for node in $nodes; do
    running "$node" || die "$node is stopped and would miss the image. Run: hack/cluster start $node"
    ctr --address "$STATE/$node/containerd.sock" --namespace k8s.io images import "$1" >/dev/null
  done
}
