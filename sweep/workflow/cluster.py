"""The [cluster] table: batch jobs to launch as workers."""

from typing import Literal

from sweep.workflow.section import Count, Section


class Cluster(Section):
    """Where a sweep runs. It never changes a result, so a store does not record it."""

    type: Literal["slurm", "pbs"]
    jobs: Count = 1
