# shellcheck shell=bash
# Sourced by the other scripts, from the repository's root.

library_packages=(g++ cmake ninja-build ca-certificates libdnnl-dev libhwy-dev libeigen3-dev libfmt-dev
  libcli11-dev nlohmann-json3-dev libcurl4-openssl-dev libssl-dev libhdf5-dev pkg-config libzip-dev
  zlib1g-dev libpugixml-dev libutf8proc-dev libdlpack-dev libopenmpi-dev openmpi-bin libonnx-dev
  libprotobuf-dev libmetis-dev libspectra-dev)
# shellcheck disable=SC2034
test_packages=(libgtest-dev libgmock-dev libboost-context-dev python3-venv)

# Installs the library's Debian packages and the given ones, if any is missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; install the equivalents of: ${library_packages[*]} $*" >&2
    return
  fi
  local missing=() as_root=() package
  for package in "${library_packages[@]}" "$@"; do
    [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure FOLDER [CMAKE_OPTION...]. A folder that exists keeps its generator.
configure() {
  CMAKE_GENERATOR=Ninja cmake -S . -B "$@" --log-level=WARNING
}

# A relative GNN_DATA_DIR is relative to where the script was called.
if [[ -n ${GNN_DATA_DIR:-} && $GNN_DATA_DIR != /* ]]; then
  export GNN_DATA_DIR=$OLDPWD/$GNN_DATA_DIR
fi
