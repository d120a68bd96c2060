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
