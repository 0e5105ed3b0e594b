# shellcheck shell=bash
# What goes into a cluster: images, the chart and volumes.

# load_folder TAG DIR
load_folder() {
  local archive=$STATE/image.$$.tar
  [[ $1 =~ ^[a-z0-9][a-z0-9._:/-]*(:[A-Za-z0-9_.-]+)?$ ]] || die "'$1' is no image name; localhost/mine:1 is one"
  [[ -d $2 ]] || die "$2 is not a folder"
  oci_archive "$archive" "$(full_reference "$1")" "$2"
  import_archive "$archive"
  rm "$archive"
}

build_images() {
  [[ ${TRAINYARD_NO_BUILD:-} ]] || "$ROOT/hack/build" programs
  "$ROOT/hack/image" operator worker toolbox pause
}

load_images() {
  local image
  for image in pause toolbox operator worker; do import_archive "$IMAGES/trainyard-$image.tar"; done
}

# The tag stays the same over a rebuild, so it is the annotation that replaces the operator's pod.
install_chart() {
  say "Installing the chart"
  hub "$ROOT/hack/lib/install-chart" \
    --set-string "podAnnotations.trainyard\.dev/image-digest=$(oci_digest "$IMAGES/trainyard-operator.tar")"
}

# make_claim NAMESPACE NAME: a claim on a folder that all nodes share and any user may write to. Prints the folder.
make_claim() {
  local volume=$1.$2
  local dir=$STATE/volumes/$volume
  local common="storageClassName: '', accessModes: [ReadWriteMany]"
  hub kubectl apply -f - >/dev/null <<END
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: "$2", namespace: "$1"}
spec: {$common, resources: {requests: {storage: 10Gi}}, volumeName: "$volume"}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: "$volume"}
spec: {$common, capacity: {storage: 10Gi}, hostPath: {path: "$dir"}, claimRef: {namespace: "$1", name: "$2"}}
END
  install -d -m 777 "$dir"
  echo "$dir"
}

make_example_claims() {
  need_dataset
  make_claim default models >/dev/null
  make_claim default fashion-mnist >/dev/null
  cp "$DATASET"/* "$STATE/volumes/default.fashion-mnist"
}
