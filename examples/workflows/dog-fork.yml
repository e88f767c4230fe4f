# Judges a pull request from a fork. A maintainer starts it, from the request's base branch:
#
#     gh workflow run dog-fork.yml -f number=123
#
# The graphs, controls, scripts, settings and lock files are the base's. The fork's files are only
# read, as targets, includes and context. Add no step that builds or installs them.
#
# Replace OWNER/pytest-dog@COMMIT with where you keep pytest-dog, and a commit of it.
name: dog for a fork

on:
  workflow_dispatch:
    inputs:
      number:
        description: The pull request
        type: number
        required: true

permissions:
  contents: read
  statuses: write

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      # History for baselines. Git keeps the token, to fetch an old file when it is read.
      - uses: actions/checkout@v6
        with:
          path: base
          fetch-depth: 0
          filter: blob:none

      - uses: actions/checkout@v6
        with:
          ref: refs/pull/${{ inputs.number }}/merge
          path: fork
          fetch-depth: 2
          persist-credentials: false

      - id: merge
        name: Find the commits that were merged
        run: |
          base=$(git -C fork rev-parse --verify HEAD^1)
          head=$(git -C fork rev-parse --verify HEAD^2)
          printf '%s\n' "base=$base" "head=$head" >> "$GITHUB_OUTPUT"

      - id: dog
        uses: OWNER/pytest-dog@COMMIT
        with:
          working-directory: base
          args: --dog-checkout=../fork --dog-max-requests=200
          changed: ${{ steps.merge.outputs.base }}
          # This run could write to the base branch's cache.
          save: "false"
        env:
          DOG_MODEL: ${{ vars.DOG_MODEL }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - name: Set the status
        if: ${{ !cancelled() && steps.merge.outcome == 'success' }}
        env:
          GH_TOKEN: ${{ github.token }}
          COMMIT: ${{ steps.merge.outputs.head }}
          RESULT: ${{ steps.dog.outputs.passed == 'true' && 'success' || 'failure' }}
          STATE: ${{ steps.dog.outputs.state }}
        run: |
          gh api --silent "repos/$GITHUB_REPOSITORY/statuses/$COMMIT" \
            -f context=dog -f "state=$RESULT" -f "description=$STATE" \
            -f "target_url=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
