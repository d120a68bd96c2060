name: gate
on: [push, pull_request]

permissions:
  contents: read

jobs:
  bundled-recipes:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm run setup
      - run: >-
          node dist/cli/main.js check --bundled --seed 1-2
          --shard ${{ matrix.shard }}/3 --report report.html
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: report-${{ matrix.shard }}
          path: report.html

  newest-node:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: lts/*
      - run: npm test

  windows:
    runs-on: windows-latest
    defaults:
      run:
        # Unlike PowerShell, it ends a step at the first command that fails.
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: lts/*
      - name: Put the runner's conda on PATH
        run: printf '%s\\Scripts\n' "$CONDA" >> "$GITHUB_PATH"
      - run: npm run setup
      - run: node dist/cli/main.js doctor
      - run: node dist/cli/main.js check --recipe swin-enc5 --target gfx1201 --out build
      - run: node dist/cli/main.js port tutorial-port --corpus corpus/modules/tutorial.ptx
      - name: Check and package twice, so that each output is also replaced
        run: |
          for _ in 1 2; do
            node dist/cli/main.js check --recipe test/fixtures/looped/recipe.ts --out checked
            node dist/cli/main.js package checked --out overrides
          done
