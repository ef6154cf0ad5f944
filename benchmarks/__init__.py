"""Speed and memory, measured. `docs/performance.md` holds the current figures."""
