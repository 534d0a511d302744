# shellcheck shell=sh disable=SC2154
# Installs a worker for this account, joins it and starts it. The invite comes on stdin, where other accounts
# cannot see it, and the master's checked ca.pem, if it has one, lies in the working folder.
#
# The master serves this behind $platform and fetch_all, which calls fetch for each file.
set -eu

fail() {
  echo "traygrid: $*" >&2
  exit 1
}

# fetch NAME SHA256 MODE ROUTE
fetch() {
  echo "Authorization: Bearer $token" |
    curl -gfsS --compressed --retry 3 -H @- ${authority:+--no-alpn --cacert "$authority"} --create-dirs -o "$draft/$1" "$url/api/v1$4"
  [ "$(sha256sum <"$draft/$1")" = "$2  -" ] || fail "$1 arrived damaged; paste the line again"
  chmod "$3" "$draft/$1"
}

read -r invite || fail "give the worker invite on stdin"
url=${invite%%/#*}
token=${invite#*token=}
token=${token%%&*}
authority=
[ ! -e ca.pem ] || authority=$PWD/ca.pem
here=$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m)
[ "$here" = "$platform" ] || fail "this worker is for $platform, and this machine is $here"

program=${XDG_DATA_HOME:-$HOME/.local/share}/traygrid/program
draft=$program.new
rm -rf "$draft"
trap 'rm -rf "$draft"' EXIT
echo "Downloading the worker from $url"
fetch_all
[ -e "$draft/share/traygrid/setup" ] || fail "the release lacks share/traygrid/setup; ask the admin to publish the tarball"
if ! env LD_BIND_NOW=1 "$draft/bin/traygrid-agent" --version >/dev/null ||
  ldd "$draft/bin/traygrid-app-runner" | grep 'not found' >&2; then
  fail "this worker was built for a newer system than this one, which has $(getconf GNU_LIBC_VERSION); ask the admin to" \
    "publish the tarball of scripts/package as a release, for that needs only glibc 2.28"
fi

[ ! -e "$program" ] || "$program/share/traygrid/setup" stop
rm -rf "$program"
mv "$draft" "$program"
TRAYGRID_WORKER_INVITE=$invite "$program/bin/traygrid-worker" --join-only
"$program/share/traygrid/setup" install
"$program/share/traygrid/setup" start
echo "This machine has joined the grid. To undo all of this: $program/share/traygrid/setup uninstall --purge"
command -v traygrid-worker >/dev/null ||
  echo "To see what it does, or to pause it: $HOME/.local/bin/traygrid-worker status, or pause"
