# Searches the whole matrix on four machines, and merges what they found.
# docs/ci.md says how to use it in another repository.
name: search

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: go install ./cmd/ackcheck
      - name: Search
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          # All the shards of a run share its seed, and each night has a new one.
          SEED: ${{ github.run_number }}
        # The verdict (status 1 or 3) is for the report job to give.
        run: |
          status=0
          ackcheck matrix --shard "$SHARD" --seed "$SEED" --duration 20m --out result || status=$?
          case $status in 0 | 1 | 3) ;; *) exit "$status" ;; esac
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: result/report.json
          if-no-files-found: error
          overwrite: true

  report:
    needs: shard
    # After a failed shard too: the merge then says which one is missing.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: go install ./cmd/ackcheck
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - name: Merge
        run: |
          status=0
          ackcheck report shards --out merged || status=$?
          case $status in 0 | 1 | 3) ;; *) exit "$status" ;; esac
          render() { ackcheck report merged --format "$1" || [ $? -eq "$status" ]; }
          render markdown >> "$GITHUB_STEP_SUMMARY"
          render html > merged/report.html
          render junit > merged/junit.xml
          exit "$status"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: merged
          overwrite: true
