name: Build, test and publish

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  # Each release of Rust brings new warnings, which the checks treat as errors.
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install $RUSTUP_TOOLCHAIN --profile default
      - run: .ci/run

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install $RUSTUP_TOOLCHAIN --profile minimal
      - run: cargo test --locked
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2014"
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
      - run: python -m pip install dist/*.whl
      - run: python .ci/smoke.py
      - uses: actions/upload-artifact@v6
        with:
          name: dist-${{ matrix.os }}
          path: dist

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          args: --out dist
      - uses: actions/upload-artifact@v6
        with:
          name: dist-source
          path: dist

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [checks, wheels, sdist]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the version
        run: grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: actions/download-artifact@v7
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
      - run: rustup toolchain install $RUSTUP_TOOLCHAIN --profile minimal
      - run: cargo publish --locked
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
