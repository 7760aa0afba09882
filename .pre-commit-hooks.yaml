- id: weir-check
  name: Check Weir's resources
  description: Gives a cluster's verdict on the staged manifests, as changes to those of the last commit.
  entry: weir-webhook check
  args: [--against, HEAD]
  # Take it from a release's archive, or run `cargo install --locked --path webhook`.
  language: system
  types: [yaml]
  # The files are also checked against each other, so they must come in one call.
  require_serial: true
