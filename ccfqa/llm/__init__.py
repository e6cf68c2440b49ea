"""The one client for OpenAI and compatible servers."""
