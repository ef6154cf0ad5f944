"""Workers as SLURM or PBS jobs."""
