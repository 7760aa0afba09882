#!/usr/bin/env bash
# Makes a stand-in for each base image, from Debian's packages and this machine's Rust and Go. check.sh calls it.
set -euo pipefail

run() {
  buildah run --network host --env DEBIAN_FRONTEND=noninteractive "$container" -- "$@"
}

# begin PACKAGE...: Debian with these packages. It trusts the CAs that this machine does, to download as this machine can.
begin() {
  container=$(buildah from --pull-never debian:bookworm-slim)
  buildah copy "$container" /usr/local/share/ca-certificates /usr/local/share/ca-certificates
  run apt-get install --quiet=2 --yes --no-install-recommends ca-certificates "$@"
}

# add_tools FOLDER: this machine's toolchain, from the folder that has its `bin`.
add_tools() {
  buildah copy "$container" "$1" /opt/tools
  buildah config --env PATH=/opt/tools/bin:/usr/local/bin:/usr/bin:/bin "$container"
}

finish() {
  buildah commit --quiet --rm "$container" "$1"
}

container=$(buildah from scratch)
debootstrap --variant=minbase bookworm "$(buildah mount "$container")"
finish debian:bookworm-slim

begin gcc libc6-dev
add_tools "$(rustc --print sysroot)"
finish rust:1.95-bookworm

begin
add_tools "$(go env GOROOT)"
finish golang:1.26

begin nodejs
finish node:22-slim

begin maven openjdk-17-jdk-headless
finish maven:3-eclipse-temurin-17

begin openjdk-17-jre-headless
finish eclipse-temurin:17-jre

begin python3-pip python-is-python3
run rm /usr/lib/python3.11/EXTERNALLY-MANAGED
finish python:3.11-slim
