name: starter
version: 1.0.0
description: Five small Skills to try `ak` on.
exports:
  skills:
    - {name: code-review, path: skills/code-review/}
    - {name: db-migration, path: skills/db-migration/}
    - {name: flaky-tests, path: skills/flaky-tests/}
    - {name: release-notes, path: skills/release-notes/}
    - {name: slow-endpoint, path: skills/slow-endpoint/}
