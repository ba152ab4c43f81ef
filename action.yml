name: ak skills check
description: Check that a change to a repository's Agent Skills is safe to merge.
inputs:
  path:
    description: Check the Skills in or below this path.
    default: .
  base:
    description: >-
      The branch or commit to compare with. On a pull request it defaults to the target branch; on other
      events every Skill is checked.
    default: ""
  strict:
    description: Without a base, fail on warnings too.
    default: "false"
  sarif-file:
    description: Also write the report to this file, as SARIF.
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install ak
      shell: bash
      # Not the workspace, where a file could pass for one of Python's modules.
      working-directory: ${{ github.action_path }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/ak"
        "$RUNNER_TEMP/ak/bin/python" -I -m pip install --quiet -c .ci/constraints.txt \
          . ./plugins/commands/check ./plugins/hosts/gemini ./plugins/hosts/opencode \
          ./plugins/redactors/secrets ./plugins/routers/lexical
    - name: Check the Skills
      shell: bash
      env:
        SKILLS: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        STRICT: ${{ inputs.strict }}
        SARIF: ${{ inputs.sarif-file }}
      run: |
        if [ -z "$BASE" ] && [ -n "$GITHUB_BASE_REF" ]; then
          BASE="refs/remotes/origin/$GITHUB_BASE_REF"
        fi
        if [ -n "$BASE" ] && [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --no-tags --unshallow origin "+refs/heads/*:refs/remotes/origin/*" "$GITHUB_SHA"
        fi
        check=("$RUNNER_TEMP/ak/bin/ak" skills check)
        if [ -n "$BASE" ]; then check+=("--base=$BASE"); fi
        if [ "$STRICT" = true ]; then check+=(--strict); fi
        if [ -n "$SARIF" ]; then
          mkdir -p -- "$(dirname -- "$SARIF")"
          rm -f -- "$SARIF" # the repository may hold a link of that name
          "${check[@]}" --format sarif -- "$SKILLS" > "$SARIF" || true
        fi
        "${check[@]}" --format github -- "$SKILLS"
