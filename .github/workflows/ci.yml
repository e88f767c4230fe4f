name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  # Every test, with every outside program.
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: bash .ci/run

  # Tests that need a missing program skip.
  elsewhere:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-latest, python: "3.13", resolution: highest }
          - { os: windows-latest, python: "3.13", resolution: highest }
          - { os: ubuntu-latest, python: "3.x", resolution: highest }
          - { os: ubuntu-latest, python: "3.11", resolution: lowest-direct }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          check-latest: true
      - name: Install
        env:
          RESOLUTION: ${{ matrix.resolution }}
        # The tools for testing have no lower bounds, so they come second, and move nothing.
        run: |
          python -m pip install --quiet uv
          uv pip compile --quiet --all-extras --resolution "$RESOLUTION" pyproject.toml -o pins.txt
          uv pip install --system --constraint pins.txt --editable ".[all]" --group dev
      - run: python -m pytest -n auto --dist worksteal --timeout 600

  # The action as users run it, on a recorded example.
  action:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
      - uses: ./
        with:
          name: dog-${{ matrix.os }}
          args: examples/article.dog.yaml --dog-offline
