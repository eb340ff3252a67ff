"""Recheck a plan with scipy, sharing no search, evaluator or solver with what made it."""
