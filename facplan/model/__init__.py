"""Problems, plans, units, and the one evaluator of every reported figure."""
