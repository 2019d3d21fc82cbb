import pytest

from bayesmix.data.table import Table
from bayesmix.errors import DataError
from bayesmix.readers import datasets


@pytest.mark.parametrize("name", datasets.NAMES)
def test_the_catalogue_describes_the_data(name):
    data, entry = datasets.load(name), datasets.available().loc[name]
    if isinstance(data, Table):
        kind, shape = "table", " x ".join(map(str, data.counts.shape))
    else:
        kind, shape = "responses", f"{data.n_items} items"
    assert (entry["kind"], entry["size"]) == (kind, f"{data.n_people:,} people, {shape}")


def test_every_bundled_file_is_credited():
    files = {path.stem for path in datasets.path("lsat7").parent.iterdir()}
    assert files == set(datasets.available().index)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(DataError, match="'lsat8'.*lsat6, lsat7"):
        datasets.load("lsat8")
