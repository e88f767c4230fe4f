- id: dog
  name: dog
  description: Judge the goals that a commit changes.
  entry: dog pre-commit
  language: python
  # A commit that only deletes a target names no file.
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0"
