name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yaml

  # The dependencies' build scripts run here, so this job can neither publish nor sign.
  package:
    runs-on: ubuntu-24.04
    # Its glibc is older than the runner's, so the programs run on more systems.
    container: rust:1.95-bookworm
    timeout-minutes: 60
    outputs:
      image: ${{ steps.name.outputs.image }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: name
        shell: bash
        run: echo "image=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_OUTPUT"
      - run: |
          dpkg --add-architecture arm64
          apt-get update
          apt-get upgrade --yes
          apt-get install --yes gcc-aarch64-linux-gnu libc6-dev-arm64-cross libc6:arm64 libgcc-s1:arm64 python3-venv
          rustup target add aarch64-unknown-linux-gnu
      - run: >-
          cargo package-release --image "$IMAGE" --out dist --target amd64,arm64
          --download-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
        env:
          IMAGE: ${{ steps.name.outputs.image }}
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist

  publish:
    needs: [check, package]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
      # The signatures name this workflow.
      id-token: write
    env:
      GH_TOKEN: ${{ github.token }}
      IMAGE: ${{ needs.package.outputs.image }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist
      - uses: sigstore/cosign-installer@v4.0.0
      - run: docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
      - run: .ci/publish dist "$IMAGE" "${GITHUB_REF_NAME#v}"
      - run: >-
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag
          --notes "See the [changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md)."
