"""A whole build, unattended: stand-ins take the place of people."""
