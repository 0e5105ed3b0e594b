# shellcheck shell=bash
# Builds with sanitizers, for hack/sanitize and hack/fuzz.

# build_sanitized address|thread TARGET...
build_sanitized() {
  local folder=$BUILD/$1
  need_packages clang-22 libclang-rt-22-dev libomp-22-dev llvm-22
  "$ROOT/hack/build" rebuild_cache >/dev/null  # installs the libraries
  [[ -f $folder/build.ninja ]] || cmake -S "$ROOT" -B "$folder" -G Ninja --log-level=NOTICE \
    -D CMAKE_CXX_COMPILER=clang++-22 -D TRAINYARD_CUDA=OFF -D TRAINYARD_SANITIZE="$1"
  cmake --build "$folder" --parallel "$(nproc)" --target "${@:2}"
}
