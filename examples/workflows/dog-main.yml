# Runs the whole gate on main, with the verdicts that dog.yml reached for the merged requests.
# A pull request's cache never reaches main, so they come as artifacts. None come from forks.
#
# Replace OWNER/pytest-dog@COMMIT with where you keep pytest-dog, and a commit of it.
name: dog on main

on:
  push:
    branches: [main]

permissions:
  contents: read
  actions: read
  pull-requests: read

# One at a time, so that each run starts from the cache that the last one saved.
concurrency: dog-main

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      # History for baselines. Git keeps the token, to fetch an old file when it is read.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          filter: blob:none

      # GitHub drops a waiting run when another comes, so this looks back over several requests.
      - name: Fetch the verdicts of merged requests
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          api="repos/$GITHUB_REPOSITORY"
          mkdir -p "$RUNNER_TEMP/merged"
          requests=$(gh api "$api/pulls?state=closed&base=$GITHUB_REF_NAME&sort=updated&direction=desc&per_page=20")
          ours='.[] | select(.merged_at and .head.repo.id == .base.repo.id) | .head.sha'
          for commit in $(jq -r "$ours" <<< "$requests"); do
            runs=$(gh api "$api/actions/workflows/dog.yml/runs?event=pull_request&status=success&head_sha=$commit")
            # A fork can open a request for the same commit, and write what it likes in that run.
            run=$(jq -r 'first(.workflow_runs[] | select(.head_repository.id == .repository.id) | .id)' <<< "$runs")
            if [[ $run ]] && gh run download "$run" --name dog-verdicts --dir "$RUNNER_TEMP/run-$run"; then
              mv "$RUNNER_TEMP/run-$run/verdicts" "$RUNNER_TEMP/merged/$run"
            else
              echo "There are no verdicts for $commit."
            fi
          done

      - uses: OWNER/pytest-dog@COMMIT
        with:
          verdicts: ${{ runner.temp }}/merged
        env:
          DOG_MODEL: ${{ vars.DOG_MODEL }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
