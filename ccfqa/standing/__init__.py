"""Where items and people stand, derived from the ledger's facts and never stored."""
