"""A whole build on the real servers, with erring stand-ins for people, and faults if asked for."""
