"""Algorithms that choose sites. They see only `Distances`."""
