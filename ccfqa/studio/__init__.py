"""Label Studio: a view of the ledger that can be deleted and rebuilt."""
