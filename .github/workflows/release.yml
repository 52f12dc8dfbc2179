# Builds a binary for each system when a version is tagged, and drafts a release with them.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # What goes in each archive beside the binary.
  papers:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: cargo install --locked --features cli --version "~0.9" cargo-about
      - run: cargo fetch --locked
      - run: |
          mkdir papers
          cp LICENSE conformance/README.md papers
          printf '\nThe source and the manual are at <%s>.\n' \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/tree/$GITHUB_SHA" >> papers/README.md
          cargo about generate --frozen --fail --manifest-path conformance/Cargo.toml \
            --config .github/notices/about.toml --output-file papers/THIRD-PARTY-NOTICES.txt .github/notices/notices.hbs
      - uses: actions/upload-artifact@v7
        with:
          name: papers
          path: papers

  build:
    needs: papers
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs the glibc that it was linked against, or a later one. These images have 2.28.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
          - { runner: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      # So that the binary starts on a Windows that has no Visual C++ runtime installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v7
      - uses: dtolnay/rust-toolchain@stable
        with:
          targets: ${{ matrix.target }}
      - run: cargo install --locked --path conformance --target "$TARGET" --root built
      - name: Check the reference, in process and as an adapter
        run: |
          built/bin/tickspec check
          built/bin/tickspec check -- built/bin/tickspec adapter
      - uses: actions/download-artifact@v8
        with:
          name: papers
          path: built/bin
      - name: Pack
        run: |
          mkdir packed
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "packed/tickspec-$TARGET.zip" ./built/bin/*
          else
            tar -czf "packed/tickspec-$TARGET.tar.gz" -C built/bin tickspec LICENSE README.md THIRD-PARTY-NOTICES.txt
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: tickspec-${{ matrix.target }}
          path: packed
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: tickspec-*
          merge-multiple: true
      - run: sha256sum tickspec-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --repo "$GITHUB_REPOSITORY" tickspec-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
