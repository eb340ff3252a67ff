"""Speed and memory, side by side with peers. Run ``python -m benchmarks``."""
