# Gives the gate's verdict on every pull request. Copy it to .github/workflows/, and set the variables
# DRIVEBY_ARCHIVE, the URL of a release archive for x86_64 Linux, and DRIVEBY_SHA256, its checksum.
#
# With pull_request_target, a pull request cannot edit the job that judges it. That is safe for
# forks only because their commits are fetched, and never checked out or run. Add no step that does.
name: driveby gate

on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited]
  merge_group:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      # The history is for the merge base. The read-only token stays for the fetch below.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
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
      - name: Judge the change
        env:
          # The verdicts that pass. Leave only `inert` for a job on which an automatic merge depends.
          # People's changes are refused too: for over 50 files, say, or for a deleted test.
          ALLOWED: inert review sensitive
          BASE: ${{ github.event.merge_group.base_sha || format('refs/remotes/origin/{0}', github.base_ref) }}
          HEAD: ${{ github.event.merge_group.head_sha || github.event.pull_request.head.sha }}
        run: |
          # Reasons quote the change, which must not pass for workflow commands.
          resume=$(openssl rand -hex 16)
          echo "::stop-commands::$resume"
          trap 'echo "::$resume::"' EXIT
          git fetch --quiet --no-tags --no-recurse-submodules origin "$HEAD"
          status=0
          answer=$(driveby gate --json "$BASE" "$HEAD") || status=$?
          echo "$answer"
          [ "$status" -le 1 ] || exit "$status"
          verdict=$(jq -r .verdict <<<"$answer")
          echo "Verdict: $verdict" >>"$GITHUB_STEP_SUMMARY"
          [[ " $ALLOWED " == *" $verdict "* ]]
