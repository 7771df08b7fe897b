name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
      - name: Install tmux, which drives Claude Code's terminal UI
        if: runner.os == 'macOS'
        run: brew install tmux
      - run: npm ci
      - run: npm run lint
      - run: npm test
      # With no code-server on PATH, this runs under @vscode/test-electron.
      - name: Test in the editor
        if: runner.os != 'Linux'
        run: npm run test:editor
      - name: Test in the editor, on a virtual display
        if: runner.os == 'Linux'
        run: xvfb-run -a npm run test:editor
