# Opens pull requests for typos and dead links, once a day. Copy it to .github/workflows/, and set:
#
#   variables  DRIVEBY_ARCHIVE      the URL of a release archive for x86_64 Linux
#              DRIVEBY_SHA256       its checksum
#   secrets    DRIVEBY_FORGE_TOKEN  a bot account's token; see docs/forges.md. Pull requests made with
#                                   the job's own token would start no CI
#              DRIVEBY_SIGNING_KEY  the text of a signing.key that `driveby key` has made
#
# The first time, run it by hand with `afresh`.
#
# Only the store knows what is open and what you have declined, so it is kept in the Actions cache.
# GitHub drops a cache that is unused for a week, and the job then fails rather than propose it all
# again. Any pull request's workflows can read a cache, so the key is not kept there.
name: driveby sweep

on:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:
    inputs:
      afresh:
        description: If no store is cached, start an empty one
        type: boolean
        default: false

permissions:
  contents: read

concurrency: driveby-sweep

jobs:
  sweep:
    # A cache that is saved on another branch is not seen from this one.
    if: github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install driveby
        env:
          ARCHIVE: ${{ vars.DRIVEBY_ARCHIVE }}
          SHA256: ${{ vars.DRIVEBY_SHA256 }}
        run: |
          mkdir "$RUNNER_TEMP/bin" && cd "$RUNNER_TEMP/bin"
          curl --proto =https -fsSL --retry 3 -o archive "${ARCHIVE:?set the variable DRIVEBY_ARCHIVE}"
          echo "${SHA256:?set the variable DRIVEBY_SHA256}  archive" | sha256sum --check --strict
          tar -xzf archive --strip-components 1
          echo "$PWD" >>"$GITHUB_PATH"
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/driveby-store.jsonl
          key: driveby-store-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: driveby-store-
          fail-on-cache-miss: ${{ !inputs.afresh }}
      - name: Restore the key and the store
        id: restore
        env:
          DRIVEBY_HOME: ${{ runner.temp }}/driveby
          SIGNING_KEY: ${{ secrets.DRIVEBY_SIGNING_KEY }}
        run: |
          umask 077
          mkdir "$DRIVEBY_HOME"
          echo "${SIGNING_KEY:?set the secret DRIVEBY_SIGNING_KEY}" >"$DRIVEBY_HOME/signing.key"
          if [ -e "$RUNNER_TEMP/driveby-store.jsonl" ]; then
            driveby store restore "$RUNNER_TEMP/driveby-store.jsonl"
          fi
      - name: Sweep
        timeout-minutes: 20
        env:
          DRIVEBY_HOME: ${{ runner.temp }}/driveby
          DRIVEBY_FORGE_TOKEN: ${{ secrets.DRIVEBY_FORGE_TOKEN }}
        run: |
          # The output quotes the repository's files, which must not pass for workflow commands.
          resume=$(openssl rand -hex 16)
          echo "::stop-commands::$resume"
          trap 'echo "::$resume::"' EXIT
          driveby connect --kind github
          driveby sweep
      # Also after a sweep that failed, since it may have opened a pull request first.
      - name: Back up the store
        id: backup
        if: always() && steps.restore.outcome == 'success'
        env:
          DRIVEBY_HOME: ${{ runner.temp }}/driveby
        run: driveby store backup "$RUNNER_TEMP/driveby-store.jsonl"
      - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        if: always() && steps.backup.outcome == 'success'
        with:
          path: ${{ runner.temp }}/driveby-store.jsonl
          key: driveby-store-${{ github.run_id }}-${{ github.run_attempt }}
