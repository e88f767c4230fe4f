name: pytest-dog
description: Run graphs of goals as a gate, with annotations, a summary and cached verdicts.

inputs:
  args:
    description: Graphs and options for `dog run`. Quotes group words, and nothing is expanded.
    default: ""
  changed:
    description: Run only the goals that differ from this git revision.
    default: ""
  history:
    description: With "false", the history of a shallow checkout is not fetched.
    default: "true"
  working-directory:
    description: Where to run the gate.
    default: .
  name:
    description: Names the cache and the artifacts. Each use in one workflow needs its own.
    default: dog
  verdicts:
    description: A folder whose files, from `dog export`, are imported first.
    default: ""
  save:
    description: With "false", the run's verdicts are neither cached nor uploaded as a file.
    default: "true"
  install:
    description: With "false", the `dog` and `python` that are on the PATH are used.
    default: "true"
  python-version:
    description: The Python to install with.
    default: "3.13"
  extras:
    description: The extras to install, such as `documents,anthropic`.
    default: ""
  packages:
    description: More arguments for `pip install`, for what scripts and conftest.py import.
    default: ""

outputs:
  state:
    description: success, partial, needs_human, failure, cancelled, error or unchanged.
    value: ${{ steps.state.outputs.state }}
  passed:
    description: The gate's answer, "true" or "false".
    value: ${{ steps.state.outputs.passed }}
  reports:
    description: The folder that holds dog.json, dog.sarif, dog.html and junit.xml.
    value: ${{ steps.prepare.outputs.folder }}/reports

runs:
  using: composite
  steps:
    - id: python
      if: inputs.install == 'true'
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: prepare
      name: Install pytest-dog
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        NAME: ${{ inputs.name }}
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
        PACKAGES: ${{ inputs.packages }}
      run: |
        if [[ ! $NAME =~ ^[A-Za-z0-9][A-Za-z0-9._-]*$ ]]; then
          echo "::error::The input 'name' takes letters, digits, dots, dashes and underscores."
          exit 1
        fi
        folder="$RUNNER_TEMP/pytest-dog/$NAME"
        rm -rf "$folder/reports"
        mkdir -p "$folder/reports"
        bin=""
        if [[ $PYTHON ]]; then
          "$PYTHON" -I -m venv "$folder/venv"
          bin="$folder/venv/bin/"
          [[ -d $bin ]] || bin="$folder/venv/Scripts/"
          # On macOS, xargs runs nothing unless its input has a word.
          xargs "${bin}python" -I -m pip install --disable-pip-version-check \
            "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}" <<< "--quiet $PACKAGES"
        fi
        printf '%s\n' "folder=$folder" "bin=$bin" >> "$GITHUB_OUTPUT"

    # A baseline compares with the text that it accepted. Git fetches an old file when it is read.
    - name: Fetch the history, without its files
      if: inputs.history == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        if [[ $(git rev-parse --is-shallow-repository 2> /dev/null) == true ]]; then
          git fetch --quiet --no-tags --no-recurse-submodules --unshallow --filter=blob:none \
            origin "$(git rev-parse HEAD)" ||
            echo "::warning::The history could not be fetched, so old findings may count as new."
        fi

    # Only this one file is cached. Forks can read a cache, and the store also holds copies of
    # what was judged, and transcripts.
    - uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.folder }}/verdicts
        key: pytest-dog/${{ inputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: pytest-dog/${{ inputs.name }}/

    - id: gate
      name: Run the gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BIN: ${{ steps.prepare.outputs.bin }}
        FOLDER: ${{ steps.prepare.outputs.folder }}
        VERDICTS: ${{ inputs.verdicts }}
        CHANGED: ${{ inputs.changed }}
        ARGS: ${{ inputs.args }}
      run: |
        store="--dog-store=$FOLDER/store"
        for file in "$FOLDER/verdicts" ${VERDICTS:+"$VERDICTS"/*}; do
          "${BIN}dog" import "$file" --missing-ok "$store" ||
            echo "::warning::Earlier verdicts could not be imported, so they may be judged again."
        done
        words=$(xargs printf '%s\n' <<< "$ARGS")
        args=()
        while IFS= read -r word; do
          [[ -z $word ]] || args+=("$word")
        done <<< "$words"
        reports="$FOLDER/reports"
        exec "${BIN}dog" run "${args[@]}" ${CHANGED:+"--dog-changed=$CHANGED"} "$store" \
          "--dog-json=$reports/dog.json" "--dog-sarif=$reports/dog.sarif" \
          "--dog-html=$reports/dog.html" "--junitxml=$reports/junit.xml"

    - id: state
      name: Read the state
      if: always() && steps.prepare.outcome == 'success'
      shell: bash
      env:
        BIN: ${{ steps.prepare.outputs.bin }}
        REPORT: ${{ steps.prepare.outputs.folder }}/reports/dog.json
      run: |
        "${BIN}python" -I - >> "$GITHUB_OUTPUT" << 'END'
        import json, os, pathlib

        path = pathlib.Path(os.environ["REPORT"])
        report = json.loads(path.read_bytes()) if path.exists() else {"passed": False, "graphs": []}
        graphs = report["graphs"]
        erred = any(each["error"] for graph in graphs for each in (graph, *graph["goals"].values()))
        worst_first = ["cancelled", "failure", "needs_human", "partial", "success"]
        state = min((each["state"] for each in graphs), key=worst_first.index, default="unchanged")
        if erred or (not report["passed"] and all(graph["passed"] for graph in graphs)):
            state = "error"
        print(f"state={state}\npassed={json.dumps(report['passed'])}")
        END

    - id: export
      name: Export the verdicts
      if: always() && inputs.save == 'true' && steps.prepare.outcome == 'success'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BIN: ${{ steps.prepare.outputs.bin }}
        FOLDER: ${{ steps.prepare.outputs.folder }}
      run: '"${BIN}dog" export "$FOLDER/verdicts" "--dog-store=$FOLDER/store"'

    - if: always() && steps.export.outcome == 'success' && steps.gate.outcome != 'skipped'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.folder }}/verdicts
        key: pytest-dog/${{ inputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}

    - if: always() && steps.export.outcome == 'success'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}-verdicts
        path: ${{ steps.prepare.outputs.folder }}/verdicts
        overwrite: true

    - if: always() && steps.prepare.outcome == 'success'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}-reports
        path: ${{ steps.prepare.outputs.folder }}/reports
        overwrite: true
