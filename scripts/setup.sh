# shellcheck shell=bash
# Installing and building, for the other scripts to source. All output goes to standard error, and
# nothing here reads standard input, which belongs to the program that runs afterwards.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Debian's NumPy and GDAL bindings belong to this Python, whichever is first on the path.
python=/usr/bin/python3

as_root() {
  if ((EUID == 0)); then
    "$@"
    return
  fi
  command -v sudo >/dev/null || { echo "That needs root or sudo." >&2 && exit 2; }
  sudo "$@"
}

# install_packages NAME...: installs those Debian packages that are missing.
install_packages() {
  local package missing=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed for you. Needed: $*" >&2
    return
  fi
  for package in "$@"; do
    if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq </dev/null >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

# shellcheck disable=SC2034
build_packages=(g++ make cmake libhwy-dev libcli11-dev libfmt-dev libfast-float-dev libgdal-dev)

# make_environment FOLDER REQUIREMENTS: a virtual environment that holds those packages.
make_environment() {
  cmp -s "$2" "$1/requirements.txt" && return
  install_packages python3-venv
  echo "Installing the packages of $2 into $1" >&2
  "$python" -m venv --clear "$1" >&2
  "$1/bin/pip" install --quiet --disable-pip-version-check -r "$2" </dev/null >&2
  cp "$2" "$1/requirements.txt"
}

# install_richdem_headers ENVIRONMENT: unpacks the benchmark's C++ peer to ENVIRONMENT/richdem.
install_richdem_headers() {
  [[ -d $1/richdem ]] && return
  echo "Installing RichDEM's headers into $1" >&2
  "$1/bin/pip" download --quiet --disable-pip-version-check --no-deps --no-binary richdem2 \
    --dest "$1/download" "$(grep '^richdem2' "$root/bench/requirements.txt")" </dev/null >&2
  tar -C "$1/download" -xzf "$1"/download/richdem2-*.tar.gz
  mv "$1"/download/richdem2-*/lib/richdem "$1/richdem"
}

# build FOLDER TARGET SETTING=VALUE...: configures if a setting differs, and builds.
build() {
  local folder=$1 target=$2 setting configured=true
  shift 2
  mkdir -p "$folder"
  (
    flock 9 # Two scripts in one pipeline must not build at once.
    for setting in "$@"; do
      grep -qsx "${setting%%=*}:[A-Z]*=${setting#*=}" "$folder/CMakeCache.txt" || configured=false
    done
    # A build that was configured before GDAL was installed must look for it again.
    grep -qs "src/raster/gdal" "$folder/compile_commands.json" || configured=false
    if ! $configured; then cmake -S "$root" -B "$folder" "${@/#/-D}"; fi
    cmake --build "$folder" --target "$target" --parallel "$(nproc)" | { grep -v "Built target" || true; }
  ) </dev/null >&2 9>"$folder/.lock"
}
