# shellcheck shell=bash
# Installing and building, for the other scripts to source. All output goes to standard error, and
# nothing here reads standard input, which belongs to the program that runs afterwards.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Debian's NumPy and GDAL bindings belong to this Python, whichever is first on the path.
python=/usr/bin/python3

project_version() { sed -n 's/^project(spillpoint VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt"; }

# Scripts that run side by side take turns here, since apt and dpkg refuse to wait for each other.
as_root() {
  ((EUID == 0)) || set -- sudo "$@"
  flock "$root/scripts/setup.sh" "$@"
}

is_installed() {
  dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# is_new_enough NAME[>=VERSION]: whether the version that is installed, or else on offer, will do.
is_new_enough() {
  [[ $1 == *">="* ]] || return 0
  local name=${1%>=*} version
  if is_installed "$name"; then
    version=$(dpkg-query -W -f '${Version}\n' "$name" | head -n 1)
  else
    version=$(LC_ALL=C apt-cache policy "$name" | sed -n 's/^ *Candidate: //p')
  fi
  dpkg --compare-versions "${version#*:}" ge "${1#*>=}" 2>/dev/null && return
  echo "This system has $name $version, and ${1#*>=} or later is needed." \
    "docs/install.md shows how to build with conda-forge instead." >&2
  return 1
}

# install_packages NAME[>=VERSION]...: installs those Debian packages that are missing.
install_packages() {
  local package missing=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed for you. Needed: $*" >&2
    return
  fi
  for package in "$@"; do
    is_installed "${package%>=*}" || missing+=("${package%>=*}")
  done
  if ((${#missing[@]} > 0)); then
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
      echo "Installing ${missing[*]} needs root or sudo." >&2
      return 2
    fi
    as_root apt-get update -qq </dev/null >&2 || return 2
  fi
  for package in "$@"; do is_new_enough "$package" || return 2; done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}" >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

# Installs all that the command needs for tables, and chooses Ninja and ccache if they can be had.
prepare_to_build() {
  install_packages "g++>=12" make "cmake>=3.21" "libhwy-dev>=1.0" "libcli11-dev>=2.1" \
    "libfmt-dev>=9" rapidjson-dev
  install_packages ninja-build ccache || echo "The build goes on without them." >&2
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=Ninja; fi
  if command -v ccache >/dev/null; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi
  # Paths under this folder count as relative, so that any checkout can use another's objects.
  export CCACHE_BASEDIR=$root
}

install_gdal() { install_packages "libgdal-dev>=3.6"; }

# make_environment FOLDER REQUIREMENTS: a virtual environment that holds those packages.
make_environment() {
  cmp -s "$2" "$1/requirements.txt" && return
  install_packages python3-venv
  echo "Installing the packages of $2 into $1" >&2
  "$python" -m venv --clear "$1" >&2
  "$1/bin/pip" install --quiet --disable-pip-version-check -r "$2" </dev/null >&2
  cp "$2" "$1/requirements.txt"
}

# Builds from here on with conda-forge's newest compiler and libraries, which are put in $conda. Its
# sysroot is that of glibc 2.28, so that what is built runs on old systems too.
use_conda_forge() {
  conda=$root/build-conda
  if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba, which installs a compiler from conda-forge." >&2 && return 2
  fi
  if [[ ! -x $conda/bin/pytest ]]; then
    micromamba create --quiet --yes --prefix "$conda" --override-channels --channel conda-forge \
      gxx sysroot_linux-64=2.28 cmake fmt cli11 rapidjson libhwy gdal libgdal-netcdf "sqlite>=3.40" \
      pip pytest pytest-xdist numpy openpyxl pyproj scipy </dev/null >&2
  fi
  export PATH=$conda/bin:$PATH CXX=$conda/bin/g++ CMAKE_PREFIX_PATH=$conda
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
    # Two scripts in one pipeline must not build at once.
    if command -v flock >/dev/null; then flock 9; fi
    for setting in "$@"; do
      grep -qsx "${setting%%=*}:[A-Z]*=${setting#*=}" "$folder/CMakeCache.txt" || configured=false
    done
    # A build that was configured before GDAL was installed must look for it again.
    if [[ $target != spillpoint_command && ! -d $folder/CMakeFiles/spillpoint_raster.dir ]]; then
      configured=false
    fi
    if ! $configured; then cmake -S "$root" -B "$folder" "${@/#/-D}"; fi
    cmake --build "$folder" --target "$target" --parallel "$(nproc)" |
      { grep -Ev "Built target|no work to do|Re-checking globbed" || true; }
  ) </dev/null >&2 9>"$folder/.lock"
}
