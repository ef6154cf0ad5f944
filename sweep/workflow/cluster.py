"""The [cluster] table: batch jobs to launch as workers."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from sweep.parsing.section import Count, Section


def _matching(pattern: str, remedy: str) -> Any:
    """These values go into a shell script, so each is held to a form that cannot be anything but text there."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(remedy)
        return text

    return AfterValidator(check)


Name = Annotated[str, _matching(r"\w[\w.,@:+-]*", "use letters, digits and _ . , @ : + - alone")]
Memory = Annotated[str, _matching(r"[1-9]\d*(\.\d+)? ?[MGT]i?B", 'write a size, such as "8 GB"')]
Walltime = Annotated[str, _matching(r"\d+:[0-5]\d:[0-5]\d", 'write hours, minutes and seconds, such as "01:30:00"')]
Directive = Annotated[str, _matching(r"-[ -~]+", 'write one option on one line, such as "--qos=long"')]


class Cluster(Section):
    """Where a sweep runs. It never changes a result, so a store does not record it."""

    type: Literal["slurm", "pbs"]
    jobs: Annotated[Count, Field(le=10_000)] = 1
    cores: Annotated[Count, Field(le=1024)] = 1
    """Worker processes in each job."""
    memory: Memory | None = None
    """For each job. By default, what its workers need."""
    walltime: Walltime | None = None
    queue: Name | None = None
    account: Name | None = None
    interface: Name | None = None
    directives: tuple[Directive, ...] = ()
