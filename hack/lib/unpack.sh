# shellcheck shell=bash
# Debian packages that are unpacked into the cache rather than installed. Installing containerd would remove Docker's,
# installing etcd or a registry would start a system service, and busybox-static displaces the initramfs's busybox.

# unpack_package PACKAGE: sets UNPACKED to a folder that holds the package's files. Without apt that is the machine's
# own root.
# shellcheck disable=SC2034  # UNPACKED is the result
unpack_package() {
  local work
  UNPACKED=
  command -v apt-get >/dev/null || return 0
  UNPACKED=$CACHE/packages/$1
  [[ ! -d $UNPACKED ]] || return 0
  say "Unpacking Debian's $1 into $UNPACKED"
  mkdir -p "$CACHE/packages"
  work=$(mktemp -d "$UNPACKED.XXXXXX")
  if ! download_package "$1" "$work" 2>/dev/null; then
    ((EUID != 0)) || apt-get -qq update
    download_package "$1" "$work" || { rm -r "$work"; die "cannot download the package $1; as root, run: apt-get update"; }
  fi
  dpkg-deb --extract "$work"/*.deb "$work/files"
  mv -T "$work/files" "$UNPACKED" 2>/dev/null || [[ -d $UNPACKED ]]  # another run may have been quicker
  rm -r "$work"
}

download_package() { (cd "$2" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1"); }

# Sets DATASET to the folder of Fashion-MNIST's four IDX files.
need_dataset() {
  DATASET=/usr/share/datasets/fashion-mnist
  [[ ! -d $DATASET ]] || return 0
  unpack_package dataset-fashion-mnist
  DATASET=$UNPACKED$DATASET
  [[ -d $DATASET ]] || die "put Fashion-MNIST's four *-ubyte.gz files in $DATASET"
}
