"""A file that is not a whole and consistent model gets one InputError."""

import json
import pickle
import zipfile
from contextlib import suppress
from functools import reduce
from operator import getitem

import numpy as np
import pytest

import sweep
from sweep.deployment.archive import DESCRIPTION
from tests.deployment.houses import houses

NEW = houses(3, seed=1)
KERNEL = ("terms", 0, "features", "kernel")


@pytest.fixture
def altered(saved, tmp_path):
    """Return a function that writes the model with one value of its description, or some members, replaced."""
    with zipfile.ZipFile(saved) as file:
        original = {name: file.read(name) for name in file.namelist()}

    def write(place=(), value=None, members=(), compression=zipfile.ZIP_STORED):
        keys = json.loads(original[DESCRIPTION])
        if place:
            reduce(getitem, place[:-1], keys)[place[-1]] = value
        with zipfile.ZipFile(tmp_path / "altered", "w", compression) as file:
            for name, content in (original | {DESCRIPTION: json.dumps(keys)} | dict(members)).items():
                file.writestr(name, content)
        return tmp_path / "altered"

    write.keys = json.loads(original[DESCRIPTION])
    return write


@pytest.mark.parametrize(
    "change",
    [
        {"classes": ["a", "b"]},
        {"classes": ["a", "a", "b"]},
        {"classes": ["a", 1, None]},
        {"calibration": {"intercepts": [0, 0], "slopes": [1, 1], "bends": [0, 0]}},
        {"calibration": {"intercepts": [0, 0, 0], "slopes": [1, 1, 1], "bends": [0]}},
    ],
)
def test_a_classifier_whose_parts_disagree_is_refused(change, tmp_path):
    model = sweep.FiniteRankClassifier().fit(np.arange(9)[:, None], list("aaabbbccc"))
    with zipfile.ZipFile(model.save(tmp_path / "m")) as file:
        members = {name: file.read(name) for name in file.namelist()}
    keys = json.loads(members[DESCRIPTION])
    keys["output"] |= change
    with zipfile.ZipFile(tmp_path / "m", "w") as file:
        for name, content in (members | {DESCRIPTION: json.dumps(keys)}).items():
            file.writestr(name, content)
    with pytest.raises(sweep.InputError, match="is a damaged model"):
        sweep.load(tmp_path / "m")


def test_a_cut_or_a_changed_byte_never_changes_a_prediction(tmp_path):
    path = sweep.FiniteRankKRR("linear").fit([[0], [1], [3]], [1, 2, 5]).save(tmp_path / "m")
    content, expected = path.read_bytes(), sweep.load(path).predict([[2]])
    # The ends hold the archive's own records, which no checksum covers.
    for at in (*range(60), *range(60, len(content) - 400, 29), *range(len(content) - 400, len(content))):
        path.write_bytes(content[:at])
        with pytest.raises(sweep.InputError, match=r"is a damaged model|is not a saved model"):
            sweep.load(path)
        path.write_bytes(content[:at] + bytes([content[at] ^ (1 << at % 8)]) + content[at + 1 :])
        with suppress(sweep.InputError):
            assert sweep.load(path).predict([[2]]) == expected


def test_a_foreign_file_is_named_as_one(tuned, tmp_path):
    np.savez(tmp_path / "arrays.npz", x=np.ones(3))
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(tuned))
    NEW.to_csv(tmp_path / "new.csv")
    for path in (*tmp_path.iterdir(), tmp_path):
        with pytest.raises(sweep.InputError, match="is not a saved model"):
            sweep.load(path)
    with pytest.raises(sweep.InputError, match="No such file"):
        sweep.load(tmp_path / "absent")


def test_a_newer_format_asks_for_an_upgrade_whatever_it_holds(altered):
    newer = json.dumps({"format": "krr-sweep model", "version": 999, "unheard of": 1})
    with pytest.raises(sweep.InputError, match=r"has model format 999.*Upgrade"):
        sweep.load(altered(members={DESCRIPTION: newer}))


@pytest.mark.parametrize(
    ("place", "value", "said"),
    [
        (("version",), "1", "no version"),
        (("extra",), 1, "extra"),
        (("scaling", "centre", "shape"), [2**31], "does not match its shape"),
        (("scaling", "centre", "dtype"), "object", "float64"),
        (("scaling", "factor", "member"), "arrays/0", "used twice"),
        (("scaling", "warp", "positions"), [0, 99], "warp does not match"),
        (("inputs", "columns", 1, "categories"), ["flat"], "does not match the inputs"),
        (("terms", 0, "coefficients", "shape"), [2, 100], "coefficients do not match"),
        ((*KERNEL, "terms", 0, "parameters", "lengthscale"), [1.0], "lengthscale has 1 values"),
        ((*KERNEL, "terms", 0, "parameters", "lengthscale"), "learn", "lengthscale"),
        ((*KERNEL, "parameters"), {}, "lacks a parameter"),
        (("output", "intervals", "independent"), 201, "too few ratios"),
    ],
)
def test_an_inconsistent_description_is_refused(altered, place, value, said):
    with pytest.raises(sweep.InputError, match=f"is a damaged model .*{said}"):
        sweep.load(altered(place, value))


@pytest.mark.filterwarnings("ignore:.*had a category")
def test_no_value_in_the_description_gives_another_error(altered):
    def places(keys, place=()):
        items = keys.items() if isinstance(keys, dict) else enumerate(keys[:2]) if isinstance(keys, list) else ()
        for key, value in items:
            yield (*place, key)
            yield from places(value, (*place, key))

    values, rng, refused = [None, -1, 0, 10**30, 1e300, "x", "", [], {}, True], np.random.default_rng(0), 0
    for place in places(altered.keys):
        for choice in rng.choice(len(values), 3, replace=False):
            try:
                assert np.isfinite(sweep.load(altered(place, values[choice])).predict_interval(NEW)).all()
            except sweep.InputError:
                refused += 1
    assert refused > 300


def test_a_file_cannot_name_code_to_run(altered, tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\ndef k(X, Z): return X @ Z.T\n")
    for parameters in ({"function": f"{tmp_path / 'own.py'}:k"}, {"function": 1}, {}):
        with pytest.raises(sweep.InputError, match="is a damaged model"):
            sweep.load(altered(KERNEL, {"name": "custom", "parameters": parameters, "terms": []}))
    assert not (tmp_path / "ran").exists()


def test_sizes_are_limited_and_values_are_finite(altered, saved, monkeypatch):
    for changes, said in [
        ({"compression": zipfile.ZIP_DEFLATED}, "compressed"),
        ({"members": {DESCRIPTION: "[" * 10**5}}, "recursion"),
        ({"members": {"arrays/0": np.full(5, np.nan).tobytes()}}, "not finite"),
    ]:
        with pytest.raises(sweep.InputError, match=said):
            sweep.load(altered(**changes))
    for limit in (
        "archive.MAX_FILE_BYTES",
        "archive.MAX_DESCRIPTION_BYTES",
        "archive.MAX_MEMBERS",
        "description.MAX_FEATURES",
    ):
        with monkeypatch.context() as patch, pytest.raises(sweep.InputError, match="the limit is 3"):
            patch.setattr(f"sweep.deployment.{limit}", 3)
            sweep.load(saved)
