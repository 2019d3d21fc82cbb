import dataclasses
import io
import re
import warnings
from pathlib import Path

import arviz as az
import h5netcdf
import h5py
import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr

import bayesmix as bm
from bayesmix.engine.engine import Engine
from bayesmix.report.text.methods import methods
from bayesmix.storage import netcdf

NAMES = ["<script>alert(1)</script>", "=1+1", "a/b", "$x_$ 数学"]
OLD = Path(__file__).parent / "fixtures" / "format_1"
SMALL = {"draws": 50, "chains": 2, "random_seed": 0}
KINDS = ["comparison", "fit", "table_fit", "pi_star", "series", "study", "dif", "distribution"]


def assert_same(loaded, saved):
    assert type(loaded) is type(saved)
    if dataclasses.is_dataclass(saved):
        for field in dataclasses.fields(saved):
            if field.name == "tables":  # Saving works out more of them.
                assert_same({name: loaded.tables[name] for name in saved.tables}, saved.tables)
            elif field.name != "model" or loaded.model is not None:
                assert_same(getattr(loaded, field.name), getattr(saved, field.name))
    elif isinstance(saved, dict):
        assert_same(list(loaded.items()), list(saved.items()))
    elif isinstance(saved, list | tuple):
        for pair in zip(loaded, saved, strict=True):
            assert_same(*pair)
    elif isinstance(saved, pd.DataFrame):
        pd.testing.assert_frame_equal(loaded, saved, check_exact=True, check_index_type=True)
    elif isinstance(saved, pd.Series | pd.Index):
        assert_same(loaded.to_frame(), saved.to_frame())
    elif isinstance(saved, xr.DataArray | xr.Dataset | xr.DataTree):
        xr.testing.assert_identical(loaded, saved)
    else:
        np.testing.assert_array_equal(loaded, saved, strict=True)


@pytest.fixture(scope="module")
def answers():
    frame = bm.datasets.load("stouffer_toby").to_frame().set_axis(NAMES, axis=1)
    return frame.set_axis(pd.Index([f"{at:03}" for at in range(len(frame))][::-1], name="id/no"))


@pytest.fixture(scope="module")
def results(answers):
    coords = {"a/b": ["007", "x/y", "."], "..": ["1", "2", "3"]}
    table = xr.DataArray([[40, 12, 9], [14, 30, 11], [6, 15, 38]], coords)
    index = bm.pi_star(table, bm.Independence())
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Too few draws.
        index.sample(**SMALL)
        series = bm.compare_pi_star(table, [bm.Independence(), bm.UniformAssociation()], **SMALL)
    comparison = bm.compare(answers, method="two-stage", **SMALL)
    priors = {"mu": pm.HalfNormal.dist(5)}
    return {
        "comparison": comparison,
        "fit": comparison.fits["rasch"],
        "table_fit": bm.fit(table, bm.LogLinear([["a/b"], [".."]])),
        "pi_star": index,
        "series": series,
        "study": bm.study(comparison.fits["lsm"], 200, replicates=2, method="two-stage", n_jobs=1),
        "dif": bm.dif(answers, ["a/b", "007"] * 108, draws=10, chains=2, random_seed=0),
        "distribution": bm.pi_star_distribution(range(4), pm.Poisson, priors, counts=[9, 7, 8, 6]),
    }


@pytest.fixture(scope="module")
def files(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    return {kind: result.save(folder / f"{kind}.nc") for kind, result in results.items()}


def forbid_refitting(monkeypatch):
    monkeypatch.setattr(Engine, "__init__", lambda *_: pytest.fail("A model was evaluated."))


def pixels(result):
    picture = io.BytesIO()
    result.plot().savefig(picture, format="raw", dpi=30)
    return picture.getvalue()


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_result_is_the_same_without_refitting(kind, results, files, monkeypatch):
    saved = results[kind]
    forbid_refitting(monkeypatch)
    loaded = bm.load(files[kind])
    assert_same(loaded, saved)
    assert str(loaded.summary()) == str(saved.summary())


@pytest.mark.parametrize("kind", KINDS)
def test_the_plots_and_report_are_the_same(kind, results, files, monkeypatch, tmp_path):
    forbid_refitting(monkeypatch)
    loaded, saved = bm.load(files[kind]), results[kind]
    page = loaded.to_html(tmp_path / "loaded.html").read_bytes()
    assert page == saved.to_html(tmp_path / "saved.html").read_bytes()
    if kind == "comparison":  # The other kinds' pictures are compared inside their pages.
        assert pixels(loaded) == pixels(saved)


def test_arviz_opens_the_posterior(results, files):
    opened = az.from_netcdf(files["comparison"])
    pd.testing.assert_frame_equal(az.summary(opened), az.summary(results["comparison"].idata))
    assert opened["observed_data"]["item"].values.tolist() == NAMES
    assert opened["sample_stats"]["diverging"].dtype == bool


def test_shared_answers_are_stored_once(files):
    with h5netcdf.File(files["comparison"]) as file:
        stored = [v for v in file["bayesmix"].variables.values() if v.shape == (216 * 4,)]
        assert [v.compression for v in stored] in ([], ["gzip"])  # Not one for each fit.


def test_cells_are_stored_only_where_they_are_plotted(files, answers, tmp_path, monkeypatch):
    models = bm.Rasch(), bm.Independence()
    mixed = bm.compare(answers, models=models, method="two-stage", posterior=False, random_seed=0)
    path = mixed.save(tmp_path / "mixed.nc")
    forbid_refitting(monkeypatch)
    assert "expected_counts" not in bm.load(files["fit"]).tables
    assert bm.load(path).fits["rasch"].expected_counts()["observed"].sum() == 216


def test_labels_and_dtypes_survive(tmp_path):
    columns = {
        "text": ["007", None, "nul\0"],
        "mixed": np.array([1, "1", None], dtype=object),
        "nullable": pd.array([1, None, 3], dtype="Int8"),
        "flag": pd.array([True, None, False]),
        "ordered": pd.Categorical(["b", "a", None], ["b", "a"], ordered=True),
        "band": pd.cut([1, 5, 9], 2),
        "when": pd.to_datetime(["2020-01-01", None, "2021-06-01"]),
        "zoned": pd.to_datetime(["2020-01-01", None, "2021-06-01"]).tz_localize("Europe/Paris"),
        "small": np.array([np.nan, np.inf, 0.1], np.float32),
        7: np.array([0, 1, 2**64 - 1], np.uint64),
    }
    index = pd.MultiIndex.from_tuples([("b", 2), ("a/b", 1), (None, 1)], names=["x/y", None])
    short = pd.DataFrame(columns, index)
    settings = {"long": pd.concat([short] * 100), "empty": short.iloc[:0, :0], (1, "type"): ()}
    result = bm.Study(short, settings)
    assert_same(bm.load(result.save(tmp_path / "labels.nc")), result)


def test_a_built_in_model_comes_back_ready_to_use(results, files, answers):
    loaded = bm.load(files["fit"])
    assert loaded.model == bm.Rasch()
    assert_same(loaded.persons(answers[:5]), results["fit"].persons(answers[:5]))


def test_own_priors_need_the_model_to_be_given(results, tmp_path):
    model = bm.Rasch(priors={"discrimination": pm.HalfNormal.dist(2)})
    path = dataclasses.replace(results["fit"], model=model).save(tmp_path / "own.nc")
    without = bm.load(bm.load(path).save(tmp_path / "again.nc"))
    assert without.model is None
    assert_same(without.items(), results["fit"].items())
    with pytest.raises(bm.DataError, match="models="):
        without.simulate()
    assert bm.load(path, models=[model]).model is model
    with pytest.raises(bm.DataError, match="was a Rasch"):
        bm.load(path, models=[bm.LSM(name="rasch")])


def test_tables_are_ordinary_groups(results, files):
    items = xr.load_dataset(files["comparison"], group="bayesmix/fits/lsm/tables/items")
    np.testing.assert_array_equal(items["slip"], results["comparison"].fits["lsm"].items()["slip"])
    assert items["item"].values.tolist() == NAMES


def test_a_file_that_h5py_has_changed_still_loads(results, tmp_path):
    path = results["fit"].save(tmp_path / "fit.nc")
    with h5py.File(path, "r+") as file:
        file.attrs["comment"] = "spring paper"
    assert bm.load(path).summary() == results["fit"].summary()


@pytest.mark.parametrize("said", sorted(OLD.glob("*.txt")), ids=lambda path: path.stem)
def test_every_kind_of_format_1_opens_whole(said, monkeypatch, tmp_path):
    """Each file was saved by 0.2.0, beside the summary that it printed then."""
    forbid_refitting(monkeypatch)
    old = bm.load(said.with_suffix(".nc"))
    again = bm.load(old.save(tmp_path / "again.nc"))
    assert_same(again, old)
    page = again.to_html(tmp_path / "page.html").read_text(encoding="utf-8")
    then = said.read_text(encoding="utf-8").partition("Vuong")[0]
    assert set(re.findall(r"\d+\.\d+", then)) <= set(
        re.findall(r"\d+\.\d+", page + again.summary(full=True))
    )
    assert "&#39;p0&#39;" not in page and ("'p0'" in then) <= ("'p0'" in again.summary())


def test_a_write_that_fails_halfway_leaves_the_earlier_file(results, tmp_path, monkeypatch):
    path = results["study"].save(tmp_path / "result.nc")
    before = path.read_bytes()

    def fill_the_disk(target, content):
        with target.open("wb") as file:
            file.write(content[:100])
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        results["dif"].save(path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_damage_anywhere_is_noticed(files, tmp_path):
    whole, path = files["comparison"].read_bytes(), tmp_path / "damaged.nc"
    places = range(10, len(whole) - 93, len(whole) // 40)
    flipped = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places)
    for content in (*flipped, whole[:-200], whole[: len(whole) // 2]):
        path.write_bytes(content)
        with pytest.raises(bm.DataError, match="damaged"):
            bm.load(path)


def test_newer_and_foreign_files_are_refused(results, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(netcdf, "FORMAT", 99)
        results["study"].save(tmp_path / "newer")
    results["comparison"].idata.to_netcdf(tmp_path / "arviz", engine="h5netcdf")
    (tmp_path / "text").write_text("a,b\n0,1\n")
    (tmp_path / "nothing").touch()
    messages = {"newer": "format 99", "arviz": "not a saved", "text": "not a saved"}
    for name, message in (messages | {"nothing": "is empty", "absent": "Cannot read"}).items():
        with pytest.raises(bm.DataError, match=message):
            bm.load(tmp_path / name)


def test_a_file_of_format_1_still_opens(monkeypatch):
    """The file is a comparison of stouffer_toby. Never write it again: users have such files."""
    path = OLD / "comparison.nc"
    forbid_refitting(monkeypatch)
    result = bm.load(path)
    assert (result.verdict, result.path) == ("both", ("I-A", "II-A"))
    assert result.intervals()["median"].tolist() == pytest.approx(
        [0.485409, 0.066698, 0.017112], abs=1e-6
    )
    rasch = result.fits["rasch"]
    assert rasch.model == bm.Rasch() and rasch.log_likelihood == pytest.approx(-508.545807)
    assert rasch.items().loc["A", "difficulty"] == pytest.approx(-1.238751)
    assert (rasch.data.answers == bm.datasets.load("stouffer_toby").answers).all()
    assert "216 people" in str(result.summary()) and "weak default priors" in methods(result)[0]
    assert az.summary(az.from_netcdf(path)).index[0] == "lam"
