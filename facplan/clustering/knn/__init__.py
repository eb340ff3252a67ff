"""Clusters of any shape, in which points agree with their nearest neighbours."""
