"""exp, log and their kin, each the exact value rounded once. docs/functions.md has the method."""
