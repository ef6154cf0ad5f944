"""Running a sweep's workers as SLURM or PBS jobs."""
