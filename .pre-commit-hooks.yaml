- id: ak-skills-check
  name: ak skills check
  description: Check what a commit changes in the repository's Agent Skills.
  entry: ak skills check
  args: [--base, HEAD]
  language: python
  # pre-commit installs these from its own clone of this repository.
  additional_dependencies:
    - ./plugins/commands/check
    - ./plugins/hosts/gemini
    - ./plugins/hosts/opencode
    - ./plugins/redactors/secrets
    - ./plugins/routers/lexical
  # The names tell a run on all files from a commit. Each check covers the whole repository.
  files: \.(md|json|toml)$
  require_serial: true
  always_run: true
