#!/usr/bin/env bash
# Builds each Dockerfile with buildah, as root, and starts the image's program.
# With --stand-ins, the base images are made on this machine, for where no registry is in reach.
set -euo pipefail
cd "$(dirname "$0")/../.."

# A store of its own, so that no stand-in is ever taken for the real image.
store=$(mktemp -d)
trap 'buildah rm --all >/dev/null; rm -rf "$store"' EXIT
printf '[storage]\ndriver = "overlay"\ngraphroot = "%s/images"\nrunroot = "%s/run"\n' "$store" "$store" >"$store/storage.conf"
printf '[storage.options.overlay]\nskip_mount_home = "true"\n' >>"$store/storage.conf"
export CONTAINERS_STORAGE_CONF=$store/storage.conf

case "$*" in
  "") pull=--pull ;;
  --stand-ins)
    tests/dockerfiles/stand-ins.sh
    pull=--pull-never
    ;;
  *)
    echo "usage: $0 [--stand-ins]" >&2
    exit 2
    ;;
esac

# Nothing listens there, so a program that works gets as far as being refused.
settings=(
  RABBITMQ_HOST=127.0.0.1 RABBITMQ_STREAM_PORT=1 RABBITMQ_USERNAME=guest RABBITMQ_PASSWORD=guest
  SUPER_STREAM=orders SUPER_STREAM_VHOST=/ SUPER_STREAM_CONSUMER_NAME=app SUPER_STREAM_PARTITION=orders-0
)

# check FOLDER PATTERN: the image's own command, as the image's user, must print something like this. It may also still run when
# its time is up, which reads as "still serving".
check() {
  local container command said
  buildah build "$pull" --network host --tag localhost/built "$1"
  container=$(buildah from --pull-never localhost/built)
  read -ra command <<<"$(buildah inspect --format '{{range .OCIv1.Config.Cmd}}{{.}} {{end}}' "$container")"
  said=$(timeout 60 buildah run --network host "${settings[@]/#/--env=}" "$container" -- "${command[@]}" 2>&1) ||
    [[ $? != 124 ]] || said+=" still serving"
  if ! grep --quiet --extended-regexp --ignore-case "$2" <<<"$said"; then
    echo "error: the image of $1 says nothing like \"$2\", but: $said" >&2
    exit 1
  fi
  echo "ok: $1"
}

check examples/node-handler "still serving"
check examples/python-handler "still serving"
check examples/go "connection refused"
check examples/python "connect call failed"
check examples/java "connection refused"
check examples/rust "connection refused"
check . "set KUBECONFIG"
