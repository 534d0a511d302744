# shellcheck shell=bash disable=SC2154
# Sourced by the scripts that gather the libraries for another system into $prefix.

# Unpacks version $2 of the Debian source package $1 and enters it. The system's own lists stay as they are.
enter_source() {
  mkdir -p apt/lists/partial apt/parts
  local list options=(-qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/apt/parts"
    -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt" -o APT::Sandbox::User="$(id -un)")
  for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    [[ -e $list ]] && sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$list" >"apt/parts/${list##*/}"
  done
  apt-get "${options[@]}" update
  apt-get "${options[@]}" source --only-source "$1"
  cd "$1-$2" || { echo "This system's $1 is not version $2: build on Debian 12." && return 1; }
}

# Describes the library $1, of version $2, to pkg-config. The other arguments are what to link.
describe() {
  printf '%s\n' "Name: $1" "Description: $1" "Version: $2" "Cflags: -I$prefix/include" \
    "Libs: -L$prefix/lib ${*:3}" >"$prefix/lib/pkgconfig/$1.pc"
}

# prepare PURPOSE COMPILER STEP... calls add_STEP for each, in an empty folder, unless that has been done with the same
# function and compiler.
prepare() {
  local lock step recipe
  mkdir -p "$prefix"/{bin,include,lib/pkgconfig,steps}
  exec {lock}>"$prefix/steps/lock"
  flock "$lock"
  for step in "${@:3}"; do
    recipe=$(declare -f "add_$step" && "$2" --version)
    [[ -e $prefix/steps/$step && $(<"$prefix/steps/$step") == "$recipe" ]] && continue
    echo "Preparing ${step//_/ } $1" >&2
    scratch=$prefix/steps/scratch
    rm -rf "$scratch" && mkdir "$scratch"
    trap 'tail -n 40 "$scratch/log" >&2' EXIT
    (
      cd "$scratch" || exit
      "add_$step"
    ) &>"$scratch/log" {lock}>&-
    trap - EXIT
    rm -rf "$scratch"
    echo "$recipe" >"$prefix/steps/$step"
  done
}
