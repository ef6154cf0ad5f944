"""What the fork server imports, once, for every local worker."""

from sweep.imports import quick_imports

with quick_imports():
    import distributed.nanny  # noqa: F401

    import sweep.execution.on_worker
    import sweep.execution.stages
    import sweep.risk.solver  # noqa: F401
