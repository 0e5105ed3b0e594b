# shellcheck shell=bash
# Gives a user's own cluster what `hack/cluster up` gives the local one: images, claims and the chart.

# Selects the context for kubectl and helm alike, without touching the user's files.
use_context() {
  local overlay
  need_kubernetes kubectl helm
  kubectl config get-contexts "$1" &>/dev/null ||
    die "there is no context '$1'. Your kubeconfig has: $(kubectl config get-contexts -o name | xargs)"
  overlay=$(mktemp)
  # shellcheck disable=SC2064  # the variable is gone by then
  trap "rm -f '$overlay'" EXIT
  kubectl --kubeconfig "$overlay" config set current-context "$1" >/dev/null
  export KUBECONFIG=$overlay:${KUBECONFIG:-$HOME/.kube/config}
  kubectl version --request-timeout=20s >/dev/null || die "the cluster of the context '$1' does not answer"
}

# need_claim NAME STORAGE_CLASS
need_claim() {
  [[ -z $(kubectl get pvc "$1" --ignore-not-found -o name) ]] || return 0
  if [[ -z $2 && $(kubectl get storageclasses -o 'jsonpath={..storageclass\.kubernetes\.io/is-default-class}') != *true* ]]; then
    die "the claim $1 is absent and the cluster has no default storage class. Pass --storage-class CLASS"
  fi
  kubectl create -f - <<END
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: $1}
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 1Gi}}
  ${2:+storageClassName: \"$2\"}
END
}

fill_dataset_claim() {
  local file target
  need_dataset
  for file in "$DATASET"/*.gz; do
    target=/fashion-mnist/${file##*/}
    ! toolbox test -e "$target" 2>/dev/null || continue
    say "Copying ${file##*/} to the claim fashion-mnist"
    # shellcheck disable=SC2016  # for the pod's shell
    INPUT=$file toolbox sh -c 'cat >"$0.part" && gzip -t <"$0.part" && mv "$0.part" "$0"' "$target" ||
      die "cannot write to the claim fashion-mnist as user 65532"
  done
}

# prepare_cluster REGISTRY STORAGE_CLASS
prepare_cluster() {
  local pushed images values=()
  [[ ${TRAINYARD_NO_BUILD:-} ]] || "$ROOT/hack/build" programs
  if [[ $1 ]]; then
    # By digest, so that no node goes on with an earlier build of the same version.
    pushed=$("$ROOT/hack/image" --push "$1" operator worker toolbox)
    mapfile -t images <<<"$pushed"
    values=(--set-string "image.registry=${1%/},image.operator=${images[0]},image.worker=${images[1]}")
    # shellcheck disable=SC2034  # toolbox.sh reads it
    TOOLBOX_IMAGE=${images[2]}
  else
    "$ROOT/hack/image" operator worker toolbox
  fi
  need_claim fashion-mnist "$2"
  need_claim models "$2"
  # Before the chart, so that a cluster which cannot pull the images keeps the release that it has.
  start_toolbox
  fill_dataset_claim
  stop_toolbox
  say "Installing the chart as the release trainyard in trainyard-system"
  "$ROOT/hack/lib/install-chart" "${values[@]}"
}
