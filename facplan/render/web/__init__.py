"""Pages for a browser: the report and the explorer, which share one interactive map."""
