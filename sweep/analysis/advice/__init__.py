"""Which kernel, rank and ridge to use, and how much data a target needs."""
