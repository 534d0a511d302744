# shellcheck shell=bash
# Sourced by the other scripts: where things are, and how to install what is missing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/traygrid-build
cd "$root" || exit

# Runs a command, once no other script is running one under the same name. So tests and lint can run side by side.
one_at_a_time() {
  mkdir -p "$cache"
  (flock 9 && "${@:2}" 9>&-) 9>"$cache/$1.lock"
}

# Starts a command in the background, on the processor time that the tests leave. The tests' packs have the lowest
# priority too, and Linux shares time among sessions first, so it gets a session of its own. $! is its process.
start_beside_tests() {
  setsid sh -c '{ echo 19 >/proc/self/autogroup; } 2>/dev/null; exec chrt --idle 0 "$@"' sh "$@" &
  # shellcheck disable=SC2064 # It is this process that is meant.
  trap "kill -- -$! 2>/dev/null || true" EXIT
}

# Installs those of the named Debian or Ubuntu packages that are missing.
need_packages() { one_at_a_time apt install_packages "$@"; }
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that you have installed the like of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

is_debian_12() { grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; }

# The compiler and the libraries.
need_build_packages() {
  # Debian 12's default Boost is too old for Beast's coroutines; later systems' defaults will do.
  local boost=libboost-url-dev
  if is_debian_12; then boost=libboost-url1.81-dev; fi
  need_packages g++ cmake ninja-build ccache pkg-config "$boost" libsqlite3-dev nlohmann-json3-dev libssl-dev \
    libcli11-dev libtomlplusplus-dev libspdlog-dev libfmt-dev libhwy-dev libfftw3-dev libhdf5-dev libtiff-dev \
    libarchive-dev libicu-dev libpng-dev libpq-dev libseccomp-dev ocl-icd-opencl-dev doctest-dev \
    libsystemd-dev libxcb-screensaver0-dev libwayland-dev wayland-protocols zlib1g-dev libzstd-dev \
    libeigen3-dev libpugixml-dev libcurl4-openssl-dev
}

has_micromamba() { command -v micromamba >/dev/null; }

# Its libraries come from conda-forge and from Debian 12's sources.
can_build_for_windows() {
  has_micromamba && is_debian_12 && return
  echo "Nothing is built, tested or linted for Windows: that needs Debian 12, and micromamba on PATH." >&2
  return 1
}

# The compiler for Windows, and Wine.
need_windows_packages() {
  need_build_packages
  # Without its preloader, Wine now and then fails to start: the heap has taken an address that Windows fixes.
  need_packages g++-mingw-w64-x86-64-posix wine wine64 wine64-preloader dpkg-dev make
}

# The S3 server of the tests, from conda-forge, in $cache/seaweedfs.
need_seaweedfs() {
  [[ -e $cache/seaweedfs/complete ]] && return
  if ! has_micromamba; then
    echo "Whatever needs S3 is skipped: its server, SeaweedFS, is installed by micromamba, which is not on PATH." >&2
    return
  fi
  rm -rf "$cache/seaweedfs"
  micromamba create --yes --quiet --prefix "$cache/seaweedfs" --channel conda-forge 'seaweedfs>=4.18'
  touch "$cache/seaweedfs/complete"
}

# VMD, a peer of the benchmarks, from conda-forge. It has a licence of its own, and no test needs it.
need_vmd() {
  export TRAYGRID_VMD=$cache/vmd
  [[ ! -e $TRAYGRID_VMD/complete ]] && has_micromamba || return 0
  rm -rf "$TRAYGRID_VMD"
  micromamba create --yes --quiet --prefix "$TRAYGRID_VMD" --channel conda-forge vmd=1.9.3
  touch "$TRAYGRID_VMD/complete"
}

# Amber's tleap, a peer of the benchmarks, from conda-forge. Of all that AmberTools needs, it takes one library.
need_tleap() {
  export TRAYGRID_AMBER=$cache/amber
  [[ ! -e $TRAYGRID_AMBER/complete ]] && has_micromamba || return 0
  rm -rf "$TRAYGRID_AMBER"
  micromamba create --yes --quiet --prefix "$TRAYGRID_AMBER" --channel conda-forge --no-deps ambertools=26
  micromamba install --yes --quiet --prefix "$TRAYGRID_AMBER" --channel conda-forge libnetcdf=4.10
  touch "$TRAYGRID_AMBER/complete"
}

# AppArmor 4's parser with its C library, unpacked from Debian 13 into $cache/apparmor. That of Debian 12 does not
# know the rule for user namespaces.
need_apparmor_parser() {
  [[ -e $cache/apparmor/complete ]] && return
  is_debian_12 || return 0
  local folder=$cache/apparmor package
  local apt=(apt-get -qq -o Dir::Etc::SourceList="$folder/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o Dir::State::Lists="$folder/lists" -o Dir::Cache="$folder/lists" -o APT::Sandbox::User="$(id -un)")
  mkdir -p "$folder/lists/partial"
  echo "deb http://deb.debian.org/debian trixie main" >"$folder/sources.list"
  if ! (cd "$folder" && "${apt[@]}" update && "${apt[@]}" download apparmor/trixie libc6/trixie); then
    echo "The tests of AppArmor profiles are skipped: Debian 13's parser could not be fetched." >&2
    return
  fi
  for package in "$folder"/*.deb; do dpkg-deb --extract "$package" "$folder"; done
  rm -rf "$folder/lists" "$folder"/*.deb
  touch "$folder/complete"
}

# Debian's slurm-wlm, in $cache/slurm. It is unpacked and not installed, which would start system services.
need_slurm() {
  need_packages libhwloc15 libjson-c5 liblua5.1-0 libmunge2 libnuma1 libyaml-0-2 hostname util-linux
  [[ -e $cache/slurm/complete ]] && return
  local package program packages=(munge slurmctld slurmd slurm-client slurm-wlm-basic-plugins)
  mkdir -p "$cache/slurm"
  ((EUID != 0)) || one_at_a_time apt apt-get update -qq
  (cd "$cache/slurm" && apt-get download -qq -o APT::Sandbox::User=root "${packages[@]}")
  for package in "$cache"/slurm/*.deb; do dpkg-deb --extract "$package" "$cache/slurm"; done
  for program in "$cache"/slurm/usr/*bin/*-wlm; do ln -sf "$program" "${program%-wlm}"; done
  touch "$cache/slurm/complete"
}

# Debian's nginx, in $cache/nginx. It too is only unpacked.
need_nginx() {
  need_packages libcrypt1 libpcre2-8-0
  [[ -e $cache/nginx/complete ]] && return
  mkdir -p "$cache/nginx"
  ((EUID != 0)) || one_at_a_time apt apt-get update -qq
  (cd "$cache/nginx" && apt-get download -qq -o APT::Sandbox::User=root nginx && dpkg-deb --extract nginx_*.deb .)
  touch "$cache/nginx/complete"
}

# Puts a Python environment that meets the given requirements file first on PATH.
need_python() {
  local venv
  venv=$cache/venv-$(sha256sum <"$1" | cut -c1-12)
  one_at_a_time python make_python_environment "$venv" "$1"
  PATH=$venv/bin:$PATH
}
make_python_environment() {
  [[ ! -e $1/complete ]] || return 0
  need_packages python3 python3-venv
  python3 -m venv --clear "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
  touch "$1/complete"
}
