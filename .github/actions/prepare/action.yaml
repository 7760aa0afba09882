name: Prepare
description: Makes a hosted runner fit for the lab.

runs:
  using: composite
  steps:
    - name: Take the oldest Rust that Weir supports
      shell: bash
      run: rustup default "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)"
    - name: Make room for the builds
      shell: bash
      run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
    - name: Refresh the lists that the lab installs from
      shell: bash
      run: sudo apt-get update --quiet
