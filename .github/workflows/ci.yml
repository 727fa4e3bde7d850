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
      - run: make test

  matrix:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        env: [ruff, mypy, imports, py312, py313, py314, oldest, slow, peers, browser, report]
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
