"""Methods that close the gap between a plan and its bound."""
