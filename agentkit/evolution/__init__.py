"""From a draft to a changed Skill: compile, gate, evaluate, record, apply and roll back."""
