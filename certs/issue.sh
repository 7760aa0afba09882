#!/usr/bin/env bash
# Issues the webhook's certificate without cert-manager. Needs kubectl and openssl.
set -euo pipefail

usage() {
  cat <<'END'
Usage: issue.sh [--namespace NAME] [--days N] [--also SAN]

Gives Weir's webhook a new certificate, in the Secret weir-webhook-tls, and has the API server trust it.
Run it after installing, and again to renew. The CA is made once, and kept in the Secret weir-ca.

  --namespace NAME   where Weir is installed (default weir-system)
  --days N           how long the certificate lasts (default 365)
  --also SAN         a further name for it, such as IP:127.0.0.1
END
}

fail() {
  echo "error: $*" >&2
  exit 1
}

namespace=weir-system days=365 also=
while (($# > 0)); do
  case $1 in
    --namespace) namespace=${2:?--namespace needs a name} ;;
    --days) days=${2:?--days needs a number} ;;
    --also) also=,${2:?--also needs a name} ;;
    -h | --help) usage && exit ;;
    *) fail "unknown argument $1; see --help" ;;
  esac
  shift 2
done
[[ $days =~ ^[1-9][0-9]{0,3}$ ]] || fail "--days takes a number from 1 to 9999, not $days"

configurations=(mutatingwebhookconfiguration/weir validatingwebhookconfiguration/weir)
kubectl get "${configurations[@]}" >/dev/null || fail "install Weir first, such as from install-without-cert-manager.yaml"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Only shows openssl's chatter when it fails.
quietly() {
  "$@" 2>"$work/errors" || fail "$(cat "$work/errors")"
}

# request NAME SUBJECT: makes NAME.key and NAME.csr.
request() {
  quietly openssl ecparam -name prime256v1 -genkey -noout -out "$work/$1.key"
  printf '[req]\ndistinguished_name=dn\n[dn]\n' >"$work/config"
  quietly openssl req -new -config "$work/config" -key "$work/$1.key" -subj "/CN=$2" -out "$work/$1.csr"
}

# sign NAME DAYS EXTENSIONS SIGNER...: makes NAME.crt.
sign() {
  printf '%b' "$3" >"$work/extensions"
  quietly openssl x509 -req -sha256 -in "$work/$1.csr" -days "$2" -extfile "$work/extensions" \
    -set_serial "0x$(openssl rand -hex 16)" -out "$work/$1.crt" "${@:4}"
}

secret() {
  kubectl --namespace "$namespace" create secret generic "$1" --type kubernetes.io/tls \
    --from-file tls.crt="$work/$2.crt" --from-file tls.key="$work/$2.key" --from-file ca.crt="$work/ca.crt" "${@:3}"
}

stored=$(kubectl --namespace "$namespace" get secret weir-ca --ignore-not-found \
  --output 'jsonpath={.data.tls\.crt} {.data.tls\.key}')
if [[ -n ${stored// /} ]]; then
  openssl base64 -d -A <<<"${stored% *}" >"$work/ca.crt"
  openssl base64 -d -A <<<"${stored#* }" >"$work/ca.key"
  openssl x509 -in "$work/ca.crt" -noout -checkend $((days * 86400)) >/dev/null ||
    fail "the CA would expire before the certificate: give fewer --days, or delete the Secret weir-ca to replace it"
else
  request ca weir-ca
  sign ca 10000 'basicConstraints=critical,CA:TRUE\nkeyUsage=critical,keyCertSign\n' -signkey "$work/ca.key"
  secret weir-ca ca
fi

request leaf weir-webhook
sign leaf "$days" "subjectAltName=DNS:weir-webhook.$namespace.svc$also\nextendedKeyUsage=serverAuth\n" \
  -CA "$work/ca.crt" -CAkey "$work/ca.key"
secret weir-webhook-tls leaf --dry-run=client --output json | kubectl apply --server-side --force-conflicts --filename -

bundle=$(openssl base64 -A <"$work/ca.crt")
kubectl patch "${configurations[@]}" --type json \
  --patch '[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "'"$bundle"'"}]'
