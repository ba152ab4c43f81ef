- id: ak-skills-check
  name: ak skills check
  description: Check what a commit changes in the repository's Agent Skills.
  entry: ak skills check
  args: [--base, HEAD]
  language: python
  # pre-commit installs these from its own clone of this repository.
  additional_dependencies:
    - ./plugins/commands/check
    - ./plugins/redactors/secrets
    - ./plugins/routers/lexical
  pass_filenames: false
  always_run: true
