"""A file for each stage: read what is due from the ledger, call the parts, record the result."""
