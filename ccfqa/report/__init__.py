"""Pages that need no server or network: a build's or a release's overview, and a model's scores."""
