"""The result of an audit, and its forms as DataFrames and as plain values."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from sweep.fairness.display.text import as_text
from sweep.fairness.measures import Comparison, Estimate, Standard, class_measures, compare, measures_of
from sweep.fairness.predictions import Predictions
from sweep.fairness.scores import Band, Tradeoff, calibration_bands, tradeoff_of

if TYPE_CHECKING:
    import pandas as pd

MOST_LISTED_CLASSES = 30
"""With more classes than this, only a positive class has its own rates."""


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """A model's errors in each group, as `sweep.audit` returns them. Printing it shows the tables of the command.

    Attributes
    ----------
    classes : tuple of str or None
        The names of the classes, or None for regression.
    positive : str or None
        The class that counts as being selected.
    threshold : float or None
        The least score that is selected, if that is known.
    notices : tuple of str
        Sentences about how the table was read.
    by_group, gaps, by_class, calibration, thresholds : pandas.DataFrame
        The results, each of which has its own docstring.
    """

    classes: tuple[str, ...] | None
    positive: str | None
    threshold: float | None
    has_probabilities: bool
    standard: Standard
    comparison: Comparison
    class_comparisons: dict[str, Comparison]
    """Each class against the others, where there are several classes and none is positive."""
    bands: list[Band]
    tradeoff: Tradeoff | None
    notices: tuple[str, ...] = ()

    @classmethod
    def of(cls, predictions: Predictions, standard: Standard, notices: tuple[str, ...] = ()) -> Self:
        """Judge some predictions."""
        classes, positive = predictions.classes or (), predictions.positive
        setting = predictions.groupings(), predictions.group_names, standard
        listed = classes if positive is None and len(classes) <= MOST_LISTED_CLASSES else ()
        return cls(
            classes=predictions.classes,
            positive=None if positive is None else classes[positive],
            threshold=predictions.threshold,
            has_probabilities=predictions.has_probabilities,
            standard=standard,
            comparison=compare(measures_of(predictions), *setting),
            class_comparisons={
                name: compare(class_measures(predictions, at), *setting) for at, name in enumerate(listed)
            },
            bands=calibration_bands(predictions, standard),
            tradeoff=tradeoff_of(predictions),
            notices=notices,
        )

    def __repr__(self) -> str:
        positive = "" if self.positive is None else f", positive={self.positive!r}"
        return f"Audit(rows={self.rows}, groups={len(self.comparison.groups)}{positive})"

    def __str__(self) -> str:
        return as_text(self)

    @property
    def rows(self) -> int:
        """The number of rows that were judged."""
        return _size(self.comparison.overall)["rows"]

    @property
    def by_group(self) -> pd.DataFrame:
        """Each group's measures, with the ends of each interval in the columns `MEASURE_low` and `MEASURE_high`."""
        return _frame(_group_records(self.comparison), "group")

    @property
    def by_class(self) -> pd.DataFrame:
        """The same for each class against the others, where there are several classes and none is positive."""
        comparisons = self.class_comparisons.items()
        records = [{"class": name, **record} for name, found in comparisons for record in _group_records(found)]
        return _frame(records, "class", "group")

    @property
    def gaps(self) -> pd.DataFrame:
        """The gap in each measure that two groups have enough rows for, with its interval and the extreme groups."""
        return _frame([{"measure": key, **asdict(gap)} for key, gap in self.comparison.gaps.items() if gap], "measure")

    @property
    def calibration(self) -> pd.DataFrame:
        """Each group's mean score and outcome rate in each band of scores."""
        return _frame([_band_record(band) for band in self.bands if band.group is not None], "group")

    @property
    def thresholds(self) -> pd.DataFrame:
        """Each group's rates at a few thresholds on the score."""
        records = [
            {"threshold": record["threshold"], "group": name, **rates}
            for record in self._threshold_records()
            for name, rates in record["groups"].items()
        ]
        return _frame(records, "threshold", "group")

    def tradeoff_gaps(self, key: str) -> np.ndarray:
        """Return the gap in one rate at each threshold of the `tradeoff`. It is NaN without two groups to judge."""
        assert self.tradeoff is not None
        is_judged = np.array([not found[key].too_small for found in self.comparison.groups.values()], bool)
        rates = self.tradeoff.rates[key][1:][is_judged]
        return np.ptp(rates, axis=0) if len(rates) > 1 else np.full(rates.shape[1], np.nan)

    def _threshold_records(self) -> list[dict[str, Any]]:
        if (tradeoff := self.tradeoff) is None:
            return []
        gaps = {key: self.tradeoff_gaps(key) for key in tradeoff.rates}
        records = []
        for at in tradeoff.listed:
            overall, *groups = (
                {key: rates[row, at] for key, rates in tradeoff.rates.items()}
                for row in range(1 + len(self.comparison.groups))
            )
            record = {"threshold": tradeoff.thresholds[at], "overall": overall}
            record["groups"] = dict(zip(self.comparison.groups, groups, strict=True))
            records.append(record | {"gaps": {key: values[at] for key, values in gaps.items()}})
        return records

    def summary(self) -> dict[str, Any]:
        """Return everything in plain values, as `sweep audit --json` prints it.

        Returns
        -------
        dict
            The measures `overall` and in the `groups`, the `gaps`, the same `by_class`, the `calibration` and the
            `thresholds`, with the settings. A value that no row gives is None.

        Examples
        --------
        >>> table = {"y": [0, 1, 0, 1], "p": [0, 1, 1, 1], "g": ["a", "a", "b", "b"]}
        >>> sweep.audit(table, "y", "p", groups="g").summary()["groups"]["b"]["false_positive_rate"]
        1.0
        """
        summary = {
            "task": "regression" if self.classes is None else "classification",
            "classes": self.classes,
            "positive": self.positive,
            "threshold": self.threshold,
            **asdict(self.standard),
            **_comparison_summary(self.comparison),
            "by_class": {name: _comparison_summary(found) for name, found in self.class_comparisons.items()},
            "calibration": list(map(_band_record, self.bands)),
            "thresholds": self._threshold_records(),
            "notices": self.notices,
        }
        return _plain(summary)


def _size(estimates: dict[str, Estimate]) -> dict[str, Any]:
    """Return the size of a group. Its first measure rests on all of its rows."""
    first = next(iter(estimates.values()))
    return {"rows": first.rows, "too_small": first.too_small}


def _columns(key: str, estimate: Estimate) -> dict[str, float]:
    return {key: estimate.value, f"{key}_low": estimate.low, f"{key}_high": estimate.high}


def _group_records(comparison: Comparison) -> list[dict[str, Any]]:
    records = []
    for name, estimates in comparison.groups.items():
        records.append({"group": name, **_size(estimates)})
        for key, estimate in estimates.items():
            records[-1] |= _columns(key, estimate)
    return records


def _band_record(band: Band) -> dict[str, Any]:
    scores = {key: value for key, value in vars(band).items() if key != "outcome_rate"}
    return scores | _size({"outcome_rate": band.outcome_rate}) | _columns("outcome_rate", band.outcome_rate)


def _comparison_summary(comparison: Comparison) -> dict[str, Any]:
    def of_group(estimates: dict[str, Estimate]) -> dict[str, Any]:
        return {
            **_size(estimates),
            **{key: estimate.value for key, estimate in estimates.items()},
            "intervals": {key: (estimate.low, estimate.high) for key, estimate in estimates.items()},
            "too_few_rows_for": [key for key, estimate in estimates.items() if estimate.too_small],
        }

    return {
        "overall": of_group(comparison.overall),
        "groups": {name: of_group(estimates) for name, estimates in comparison.groups.items()},
        "gaps": {key: gap and asdict(gap) for key, gap in comparison.gaps.items()},
    }


def _frame(records: list[dict[str, Any]], *index: str) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(records, columns=None if records else index).set_index(list(index))


def _plain(value: Any) -> Any:
    """Return a value as JSON can hold it, with None for a number that is not finite."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return float(value) if np.isfinite(value) else None
    return value.item() if isinstance(value, np.generic) else value
