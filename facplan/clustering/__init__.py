"""Streaming k-center, anonymity and kNN clustering."""
