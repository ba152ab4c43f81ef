# Runs `ak hook prompt`, unless the settings already do. It is sourced, which saves a process.
# Without `ak`, or with another program of that name, it prints nothing and succeeds.
grep -Eqs '"command".*(ak|agentkit)[^ ]* hook prompt' \
    "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
    "$CLAUDE_PROJECT_DIR/.claude/settings.json" \
    "$CLAUDE_PROJECT_DIR/.claude/settings.local.json" ||
    { note=$(ak hook prompt 2>/dev/null) && printf %s "$note"; } ||
    true
