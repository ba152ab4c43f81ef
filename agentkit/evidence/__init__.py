"""Evidence about a Skill, drawn from the transcripts of a project."""
