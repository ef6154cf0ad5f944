"""Programs that measure speed and memory. `docs/performance.md` holds their current figures."""
