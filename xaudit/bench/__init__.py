"""The machinery that every plugin stands on. It names no plugin."""
