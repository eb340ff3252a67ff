"""k-center in one pass and small memory, with proven bounds."""
