"""Whole studies from one TOML file."""
