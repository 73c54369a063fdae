name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  packages:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo package --workspace --locked

  build:
    strategy:
      matrix:
        include:
          - {os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, flags: --zig --compatibility manylinux2014}
          - {os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, flags: --zig --compatibility manylinux2014}
          - {os: macos-latest, target: aarch64-apple-darwin}
          - {os: macos-15-intel, target: x86_64-apple-darwin}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: python3 -m venv .venv && .venv/bin/pip install 'maturin[zig]>=1.9,<2'
      - name: Build the wheel, on Linux against glibc 2.17
        run: PATH=$PWD/.venv/bin:$PATH maturin build --release --locked --out . ${{ matrix.flags }}
      - run: .venv/bin/pip install loopdex-*.whl && .venv/bin/loopdex demo
      - name: Pack the same executable
        env:
          TARGET: ${{ matrix.target }}
        run: |
          .ci/archive .venv/bin/loopdex "loopdex-$GITHUB_REF_NAME-$TARGET"
          mkdir -p "executables/$(uname -s)-$(uname -m)"
          cp .venv/bin/loopdex executables/*/
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            loopdex-*.tar.gz
            loopdex-*.whl
            executables

  publish:
    needs: [packages, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: .ci/npm-package "${GITHUB_REF_NAME#v}" executables
      - run: sha256sum loopdex-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes loopdex-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
