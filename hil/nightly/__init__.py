"""A night's unattended testing: check, deploy, run, compare, triage, tidy and tell."""
