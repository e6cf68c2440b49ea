"""The ledger: every fact about a build, in SQLite."""
