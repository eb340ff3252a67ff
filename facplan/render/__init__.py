"""Maps, charts, the report and the explorer."""
