"""The [cluster] table: batch jobs to launch as workers."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from sweep.parsing.section import Count, Section


def _matching(pattern: str, remedy: str) -> Any:
    """Return a validator for text that must match `pattern`. The values go into a shell script, and must not run."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(remedy)
        return text

    return AfterValidator(check)


PlainName = Annotated[str, _matching(r"\w[\w.,@:+-]*", "use letters, digits and _ . , @ : + - alone")]
MemorySize = Annotated[str, _matching(r"[1-9]\d*(\.\d+)? ?[MGT]i?B", 'write a size, such as "8 GB"')]
Walltime = Annotated[str, _matching(r"\d+:[0-5]\d:[0-5]\d", 'write hours, minutes and seconds, such as "01:30:00"')]
Directive = Annotated[str, _matching(r"-[ -~]+", 'write one option on one line, such as "--qos=long"')]


class Cluster(Section):
    """The batch jobs on which a sweep runs. They never change a result, so a store does not record them."""

    type: Literal["slurm", "pbs"]
    jobs: Annotated[Count, Field(le=10_000)] = 1
    cores: Annotated[Count, Field(le=1024)] = 1
    """The number of worker processes in each job."""
    memory: MemorySize | None = None
    """The memory of each job. The default is what its workers need."""
    walltime: Walltime | None = None
    queue: PlainName | None = None
    account: PlainName | None = None
    interface: PlainName | None = None
    directives: tuple[Directive, ...] = ()
