name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends texlive-latex-base
      - run: make test

  browser:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # for Debian's browsers, since Ubuntu's are snaps
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y --no-install-recommends chromium firefox-esr
      - run: pip install tox
      - run: HOME=/root tox -e browser # Firefox refuses another user's home

  lean:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash -el {0} # which activates the environment
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: lean
          create-args: --channel conda-forge python=3.11 lean4
      - run: pip install tox
      - run: tox -e lean

  matrix:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        env: [ruff, mypy, imports, py312, py313, py314, oldest, slow, peers, report]
        include:
          - { env: py312, python: "3.12" }
          - { env: py313, python: "3.13" }
          - { env: py314, python: "3.14" }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python || '3.11' }}
      - run: pip install tox
      - run: tox -e ${{ matrix.env }}
      - if: always() && matrix.env == 'report'
        uses: actions/upload-artifact@v4
        with:
          name: tightbound-report
          path: tightbound-report
          include-hidden-files: true
