"""Verbs that ask for one kind of work, and the short forms that developers type."""

ACTIONS = {
    "write create generate draft compose": "make build author produce scaffold design add",
    "review audit assess evaluate proofread critique": "check inspect validate verify analyze lint",
    "fix debug repair troubleshoot": "diagnose resolve",
    "delete remove uninstall": "prune clean",
    "summarize": "explain summary",
    "translate": "localize",
}
"""Verbs that clearly ask for one kind of work, and looser ones by which a Skill may offer it."""

SHORT_FORMS = {
    "a11y": "accessibility",
    "c#": "csharp",
    "c++": "cpp",
    "config": "configuration",
    "configs": "configuration",
    "db": "database",
    "deps": "dependencies",
    "doc": "document",
    "docs": "documentation",
    "env": "environment",
    "f#": "fsharp",
    "i18n": "internationalization",
    "js": "javascript",
    "k8s": "kubernetes",
    "perf": "performance",
    "postgres": "postgresql",
    "pr": "pull request",
    "prs": "pull requests",
    "repo": "repository",
    "repos": "repositories",
    "ts": "typescript",
}
"""What developers type for what, so that either form finds the other."""
