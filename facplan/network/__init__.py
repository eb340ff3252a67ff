"""Road graphs as arrays, searches on them, and the three forms of `Distances`."""
