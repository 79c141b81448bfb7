# Copy to .github/workflows/tune.yml. The runner needs ctuner and ninja.
name: tune

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tune:
    # Always the same kind of machine: timings are kept for each kind.
    runs-on: self-hosted
    env:
      # Not the runner's own store, which pull requests must not write to.
      CTUNER_CACHE: build/store
    steps:
      - uses: actions/checkout@v5
      - name: Restore the main branch's last run
        uses: actions/cache/restore@v4
        with:
          path: tuning
          key: ctuner-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ctuner-
      - name: Tune
        run: |
          ctuner cache import tuning/cache.tar.zst || echo "starting afresh"
          ctuner-gen ctuner.json -B build/tune
          ctuner explain -B build/tune
          ninja -C build/tune -j64
          ctuner report -B build/tune --markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Fail if a winner is slower
        if: github.event_name == 'pull_request'
        shell: bash # with pipefail
        run: |
          if [ -f tuning/results.json ]; then
            ctuner compare tuning build/tune --by-baseline --markdown |
              tee -a "$GITHUB_STEP_SUMMARY"
          else
            echo "::warning::no earlier results to compare with"
          fi
      - name: Keep the results
        if: github.event_name == 'push'
        run: mkdir -p tuning && cp build/tune/results.json tuning/
      - name: Pack the work, even of a failed or cancelled run
        if: always() && github.event_name == 'push'
        run: ctuner cache export tuning/cache.tar.zst -B build/tune
      - name: Save them
        if: always() && github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: tuning
          key: ctuner-${{ github.run_id }}-${{ github.run_attempt }}
