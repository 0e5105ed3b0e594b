# shellcheck shell=bash
# Gathers the programs that a cluster runs, as links in its bin/.

link_program() {
  local path
  path=$(command -v "$1") || die "${1##*/} is missing: install it"
  ln -sf "$(readlink -f "$path")" "$STATE/bin/${1##*/}"
}

# link_unpacked PACKAGE PROGRAM...
link_unpacked() {
  local program
  unpack_package "$1"
  for program in "${@:2}"; do PATH=$UNPACKED/usr/bin:$UNPACKED/usr/sbin:$PATH link_program "$program"; done
}

# gather_programs NODES
gather_programs() {
  local program programs=(kubectl helm coredns kube-apiserver kube-controller-manager kube-scheduler)
  (($1 == 0)) || programs+=(kubelet kube-proxy)
  need_kubernetes "${programs[@]}"
  for program in "${programs[@]}"; do link_program "$program"; done
  link_unpacked etcd-server etcd
  (($1 > 0)) || return 0

  need_packages conntrack iptables libseccomp2
  link_unpacked containerd containerd containerd-shim-runc-v2 ctr
  link_unpacked runc runc
  unpack_package containernetworking-plugins
  for program in ptp host-local loopback; do
    PATH=$UNPACKED/usr/lib/cni:/opt/cni/bin:/usr/libexec/cni:$PATH link_program "$program"
  done
}
