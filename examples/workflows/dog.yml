# Judges what a pull request changes. Require the commit status "dog", not this job: GitHub counts
# a skipped job as passed, while a fork's status stays missing until dog-fork.yml has run.
#
# Replace OWNER/pytest-dog@COMMIT with where you keep pytest-dog, and a commit of it.
name: dog

on: pull_request

permissions:
  contents: read
  statuses: write

concurrency:
  group: dog-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    # A fork's run is given no key.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      # This is the request merged into its base, so the first parent is the base.
      # History for baselines. Git keeps the token, to fetch an old file when it is read.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          filter: blob:none

      - id: dog
        uses: OWNER/pytest-dog@COMMIT
        with:
          changed: HEAD^1
        env:
          DOG_MODEL: ${{ vars.DOG_MODEL }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - name: Set the status
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          RESULT: ${{ steps.dog.outputs.passed == 'true' && 'success' || 'failure' }}
          STATE: ${{ steps.dog.outputs.state }}
        run: |
          gh api --silent "repos/$GITHUB_REPOSITORY/statuses/$COMMIT" \
            -f context=dog -f "state=$RESULT" -f "description=$STATE" \
            -f "target_url=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
