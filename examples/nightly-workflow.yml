# For GitHub Actions: copy to .github/workflows/nightly.yml. The runner is the bench's own computer.
name: Nightly AFDD tests
on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:
concurrency: afdd-bench
permissions:
  contents: read
jobs:
  nightly:
    runs-on: [self-hosted, afdd-bench]
    timeout-minutes: 720
    steps:
      - uses: actions/checkout@v4
        with:
          clean: false  # past nights, and so the baselines, lie in reports/runs
      - run: python3 -m venv .venv && .venv/bin/pip install -e .
      - run: .venv/bin/hil nightly examples/nightly.toml
      - if: always()
        run: echo "NIGHT=$(ls -d reports/runs/*-night-* | tail -n 1)" >> "$GITHUB_ENV"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: night
          path: ${{ env.NIGHT }}
