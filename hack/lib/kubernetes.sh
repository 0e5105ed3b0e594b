# shellcheck shell=bash
# Finds or fetches the programs of Kubernetes, Helm and CoreDNS.

KUBERNETES_VERSION=1.34.3
HELM_VERSION=4.2.0
COREDNS_VERSION=1.12.1
OLDEST_KUBERNETES_MINOR=32

# need_kubernetes PROGRAM...: makes sure that PATH leads to all of them.
need_kubernetes() {
  local dir program
  ! suitable_on_path "$@" || return 0
  if conda_client >/dev/null; then
    dir=$CACHE/kubernetes-$KUBERNETES_VERSION-conda
    if [[ ! -e $dir/.complete ]]; then
      say "Installing Kubernetes $KUBERNETES_VERSION, Helm and CoreDNS from conda-forge in $dir"
      rm -rf "$dir"
      conda_env "$dir" kubernetes-{server,node,client}="$KUBERNETES_VERSION" "kubernetes-helm=$HELM_VERSION" coredns
      touch "$dir/.complete"
    fi
  else
    dir=$CACHE/kubernetes-$KUBERNETES_VERSION
    for program in "$@"; do
      [[ -x $dir/bin/$program ]] || download_release "$program" "$dir/bin"
    done
  fi
  PATH=$dir/bin:$PATH
}

# True if all are there, and those of Kubernetes are of one minor version that is recent enough.
suitable_on_path() {
  local program version minor first=
  for program in "$@"; do command -v "$program" >/dev/null || return 1; done
  for program in "$@"; do
    case $program in
      kubectl) version=$(kubectl version --client 2>/dev/null) ;;
      kube*) version=$("$program" --version 2>/dev/null) ;;
      *) continue ;;
    esac
    [[ $version =~ v1\.([0-9]+)\. ]] || return 1
    minor=${BASH_REMATCH[1]} first=${first:-$minor}
    ((minor == first && minor >= OLDEST_KUBERNETES_MINOR)) || return 1
  done
}

# download_release PROGRAM DIR: its official release, held against the checksum that is published beside it.
download_release() (
  local program=$1 dir=$2 arch path member='' url work expected
  arch=$(go_architecture)
  case $program in
    helm) path=get.helm.sh/helm-v$HELM_VERSION-linux-$arch.tar.gz member=linux-$arch/helm ;;
    coredns) path=github.com/coredns/coredns/releases/download/v$COREDNS_VERSION
      path+=/coredns_${COREDNS_VERSION}_linux_$arch.tgz member=coredns ;;
    *) path=dl.k8s.io/release/v$KUBERNETES_VERSION/bin/linux/$arch/$program ;;
  esac
  url=${TRAINYARD_MIRROR:-https:/}/$path
  need_packages curl ca-certificates
  say "Downloading $url"
  mkdir -p "$dir"
  work=$(mktemp -d -p "$dir")
  trap 'rm -r "$work"' EXIT
  curl -fsSL --fail-early --retry 2 -o "$work/sum" "$url.sha256" -o "$work/download" "$url" ||
    die "cannot download $program. Put it on PATH, install micromamba, or set TRAINYARD_MIRROR (docs/cluster.md)"
  expected=$(awk '{print $1; exit}' "$work/sum")
  [[ $(sha256sum <"$work/download") == "$expected  -" ]] || die "$url does not match its checksum, $expected"
  if [[ $member ]]; then tar -xzOf "$work/download" "$member" >"$work/program"; else mv "$work"/{download,program}; fi
  chmod 755 "$work/program"
  mv "$work/program" "$dir/$program"
)

go_architecture() { uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/'; }
