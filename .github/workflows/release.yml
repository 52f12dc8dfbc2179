# Builds a binary for each system when a version is tagged, and drafts a release with them.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
          - { runner: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup target add "$TARGET"
      - run: cargo install --locked --path conformance --target "$TARGET" --root built
      - name: Check the reference, in process and as an adapter
        run: |
          built/bin/tickspec check
          built/bin/tickspec check -- built/bin/tickspec adapter
      - name: Pack
        run: |
          mkdir packed
          cp LICENSE README.md built/bin
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "packed/tickspec-$TARGET.zip" ./built/bin/*
          else
            tar -czf "packed/tickspec-$TARGET.tar.gz" -C built/bin tickspec LICENSE README.md
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: packed
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - run: sha256sum tickspec-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --repo "$GITHUB_REPOSITORY" tickspec-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
