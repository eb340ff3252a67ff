"""Groups of at least r records, so that none of them stands out."""
