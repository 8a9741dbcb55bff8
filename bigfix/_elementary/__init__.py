"""exp, log and their kin, each the exact value rounded once. docs/guides/functions.md has the method."""
