"""tarry's costs beside its peers'. docs/performance.md explains the methods."""
