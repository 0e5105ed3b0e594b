# shellcheck shell=bash
# Makes OCI image archives out of folders, with umoci. The same files give the same digest.

# shellcheck disable=SC2034  # for the scripts that source this
IMAGES=$BUILD/images

# oci_archive ARCHIVE REFERENCE DIR [OPTION...]: the options are those of `umoci config`.
oci_archive() (
  local archive=$1 reference=$2 dir=$3 epoch=1970-01-01T00:00:00Z work
  need_packages umoci
  work=$(mktemp -d "$archive.XXXXXX")
  trap 'rm -r "$work"' EXIT
  tar -C "$dir" --sort=name --owner=0 --group=0 --numeric-owner -cf "$work/layer.tar" .
  # umoci cuts its argument at the first colon, so the layout's path must have none.
  (
    cd "$work" || exit
    umoci init --layout image
    umoci new --image "image:$reference"
    umoci raw add-layer --image "image:$reference" --history.created "$epoch" layer.tar
    umoci config --image "image:$reference" --no-history --created "$epoch" \
      --config.env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "${@:4}"
    umoci gc --layout image
    tar -C image -cf archive.tar oci-layout index.json blobs
  )
  mv "$work/archive.tar" "$archive"
)

# oci_digest ARCHIVE
oci_digest() { tar -xOf "$1" index.json | grep -oE 'sha256:[0-9a-f]{64}'; }

# Spells a reference out as the kubelet does before it looks for the image: "a" is docker.io/library/a:latest.
full_reference() {
  local reference=$1
  [[ $reference == */* ]] || reference=library/$reference
  [[ ${reference%%/*} =~ [.:]|^localhost$ ]] || reference=docker.io/$reference
  [[ ${reference##*/} == *:* ]] || reference+=:latest
  echo "$reference"
}
