name: dsh-memory conformance
description: Judge a memory store against dsh-memory-protocol v1, and publish the reports.
branding:
  icon: check-circle
  color: green

inputs:
  impl:
    description: The store, as for --impl, such as node:./store.mjs
    required: true
  profile:
    description: quick, standard or deep. An incomplete run fails the step unless this is quick.
  seed:
    description: The seed for generated cases
  baseline:
    description: A file of known failures
  require:
    description: Capabilities that must be claimed, separated by commas
  strict:
    description: true to fail on SHOULD clauses too
    default: "false"
  start:
    description: A command that starts an HTTP store
  args:
    description: Further pytest arguments, one on each line
  report:
    description: The folder for the reports
    default: conformance-report
  artifact:
    description: The name of the uploaded artifact, or empty to upload nothing
    default: conformance-report
  python:
    description: >-
      A Python 3.15 interpreter to install the suite into, for a Python store that has dependencies.
      By default the suite gets a virtual environment of its own.
  working-directory:
    description: The folder to run in
    default: .

outputs:
  verdict:
    description: conformant, nonconformant or incomplete
    value: ${{ steps.summary.outputs.verdict }}
  report:
    description: The absolute path of the report folder, if this run wrote to it
    value: ${{ steps.summary.outputs.report }}
  files:
    description: A folder with copies of the suite's own files and nothing else, if this run wrote any
    value: ${{ steps.summary.outputs.files }}

# Inputs reach the scripts only as environment variables, so no value is ever read as shell code.
runs:
  using: composite
  steps:
    - name: Get Python
      id: python
      if: inputs.python == ''
      uses: actions/setup-python@v7
      with:
        python-version: "3.15"
        update-environment: false

    - name: Install the suite
      id: install
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DSH_PYTHON: ${{ inputs.python }}
        DSH_BASE_PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        scratch=$(mktemp -d "$RUNNER_TEMP/dsh-conformance.XXXXXX")
        if [ -z "$DSH_PYTHON" ]; then
          "${DSH_BASE_PYTHON:-python}" -m venv "$scratch/venv"
          if [ "$RUNNER_OS" = Windows ]; then scripts=Scripts; else scripts=bin; fi
          DSH_PYTHON=$scratch/venv/$scripts/python
        fi
        touch "$scratch/started"
        "$DSH_PYTHON" -m pip install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/.github/action/constraints.txt" "$GITHUB_ACTION_PATH"
        printf 'python=%s\nstamp=%s\n' "$DSH_PYTHON" "$scratch/started" >> "$GITHUB_OUTPUT"

    - name: Run the suite
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DSH_PYTHON: ${{ steps.install.outputs.python }}
        DSH_IMPL: ${{ inputs.impl }}
        DSH_PROFILE: ${{ inputs.profile }}
        DSH_SEED: ${{ inputs.seed }}
        DSH_BASELINE: ${{ inputs.baseline }}
        DSH_REQUIRE: ${{ inputs.require }}
        DSH_STRICT: ${{ inputs.strict }}
        DSH_START: ${{ inputs.start }}
        DSH_ARGS: ${{ inputs.args }}
        DSH_REPORT: ${{ inputs.report }}
        # Git Bash on Windows would rewrite arguments that look like lists of paths, such as node:./store.mjs.
        MSYS_NO_PATHCONV: "1"
      run: |
        # Pytest refuses some mistakes before it loads the suite, so take the last run's badge down first.
        # If the folder cannot be used, pytest says why.
        "$DSH_PYTHON" -c 'import pathlib, sys; from dsh_reports import folder; folder.begin(pathlib.Path(sys.argv[1]))' \
          "$DSH_REPORT" 2> /dev/null || true
        # GitHub does not enforce `required`, and without --impl pytest would run the project's own tests.
        if [ -z "$DSH_IMPL" ]; then echo "::error::The input impl is empty."; exit 2; fi
        options=("--impl=$DSH_IMPL" "--impl-report=$DSH_REPORT" "--junitxml=$DSH_REPORT/conformance-junit.xml")
        option() { if [ -n "$2" ]; then options+=("--impl-$1=$2"); fi; }
        option profile "$DSH_PROFILE"
        option seed "$DSH_SEED"
        option baseline "$DSH_BASELINE"
        option require "$DSH_REQUIRE"
        option start "$DSH_START"
        case "$DSH_STRICT" in
          true) options+=(--impl-strict) ;;
          false | "") ;;
          *) echo "::error::The input strict must be true or false."; exit 2 ;;
        esac
        while read -r argument; do
          if [ -n "$argument" ]; then options+=("$argument"); fi
        done <<< "${DSH_ARGS//$'\r'/}"
        "$DSH_PYTHON" -m pytest "${options[@]}"

    - name: Gather the results
      id: summary
      if: always()
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DSH_PYTHON: ${{ steps.install.outputs.python }}
        DSH_STAMP: ${{ steps.install.outputs.stamp }}
        DSH_REPORT: ${{ inputs.report }}
      run: |
        # The checkout may hold an earlier run's reports, which must not pass for this one's.
        if [ -n "$DSH_STAMP" ] && [ "$DSH_REPORT/badge.json" -nt "$DSH_STAMP" ]; then
          "$DSH_PYTHON" "$GITHUB_ACTION_PATH/.github/action/results.py" "$DSH_REPORT" "$DSH_STAMP" || status=$?
        fi
        if ! grep -q '^verdict=' "$GITHUB_OUTPUT"; then
          echo "verdict=incomplete" >> "$GITHUB_OUTPUT"
          echo "The conformance run ended without a report. The log has the cause." | tee -a "$GITHUB_STEP_SUMMARY"
          exit 1
        fi
        exit "${status:-0}"

    - name: Upload the reports
      if: always() && inputs.artifact != '' && steps.summary.outputs.files != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.summary.outputs.files }}
        overwrite: true
        include-hidden-files: true
