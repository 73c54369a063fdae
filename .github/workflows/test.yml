name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # .ci/run installs the tools, and fails a test that lacks one.
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - name: Let bubblewrap and podman make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # Some tests need tools that only Linux has, so each skipped test is shown as a warning.
  macos:
    runs-on: macos-latest
    defaults:
      run:
        # Naming the shell turns on pipefail, so that `tee` hides no failure.
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --component clippy && rustup default 1.95
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: cargo test --workspace --locked 2>&1 | tee "$RUNNER_TEMP/tests.log"
      - name: List the skipped tests
        run: |
          sed -n 's/.*skipped \(.*: .*\)/::warning title=Skipped::\1/p' "$RUNNER_TEMP/tests.log"
      - run: cargo run --locked -- demo
