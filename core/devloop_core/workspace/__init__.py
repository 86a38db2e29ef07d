"""The work tree: git snapshots, commits and checks."""
