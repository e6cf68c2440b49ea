"""The recording page, its upload endpoint, and the page that an invitation opens."""
