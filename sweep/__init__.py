"""Exact test error and its bounds for finite-rank kernel ridge regression, swept on Dask."""

from sweep.imports import lazy_exports

_EXPORTS = {
    "run": "sweep.api:run",
    "plan": "sweep.execution.planning:plan",
    "open": "sweep.store.reading.cube:open_cube",
    "draw": "sweep.execution.draws:draw",
    "status": "sweep.analysis.overview.status:status",
    "summary": "sweep.analysis.statistics.summaries:summary",
    "tightness": "sweep.analysis.bounds.tightness:tightness",
    "analysis": "sweep.analysis:",
    "verify": "sweep.store.verification:verify",
    "query": "sweep.analysis.output.querying:query",
    "export": "sweep.analysis.output.exporting:export",
    "advise": "sweep.analysis.advice.advise:advise",
    "plot": "sweep.plot:",
    "report": "sweep.views.report:report",
    "dashboard": "sweep.views.dashboard:dashboard",
    "tune": "sweep.tuning.search:tune",
    "FiniteRankKRR": "sweep.learners.estimator:FiniteRankKRR",
    "CustomBasis": "sweep.problems.mercer.bases.custom:CustomBasis",
    "Limits": "sweep.bounds.setting:Limits",
    "Setting": "sweep.bounds.setting:Setting",
    "Status": "sweep.cell_status:Status",
    "InputError": "sweep.errors:InputError",
    "RunError": "sweep.errors:RunError",
}
__getattr__, __dir__, __all__ = lazy_exports(__name__, _EXPORTS)
