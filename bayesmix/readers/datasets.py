"""Small published data sets that come with the package."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import DataError

if TYPE_CHECKING:
    import pandas as pd

    from ..data.responses import Responses
    from ..data.table import Table


class _Entry(NamedTuple):
    kind: str
    size: str
    description: str
    citation: str
    copied_from: str


_CATALOGUE = {
    "lsat6": _Entry(
        "responses",
        "1,000 people, 5 items",
        "Law School Admission Test, section 6",
        "Thissen (1982), Psychometrika 47",
        "R package mirt",
    ),
    "lsat7": _Entry(
        "responses",
        "1,000 people, 5 items",
        "Law School Admission Test, section 7",
        "Bock and Lieberman (1970), Psychometrika 35",
        "R package mirt",
    ),
    "stouffer_toby": _Entry(
        "responses",
        "216 people, 4 items",
        "Choices in four situations of role conflict",
        "Stouffer and Toby (1951), American Journal of Sociology 56",
        "R package poLCA",
    ),
    "macready_dayton": _Entry(
        "responses",
        "142 people, 4 items",
        "Multiplication items",
        "Macready and Dayton (1977), Journal of Educational Statistics 2",
        "R package dcmdata",
    ),
    "dentistry": _Entry(
        "responses",
        "3,869 people, 5 items",
        "Five dentists' ratings of X-rays for caries; each X-ray counts as a person",
        "Espeland and Handelman (1989), Biometrics 45",
        "R package randomLCA",
    ),
    "hiv": _Entry(
        "responses",
        "428 people, 4 items",
        "Four tests for HIV antibodies",
        "Alvord et al. (1988), AIDS Research and Human Retroviruses 4",
        "R package randomLCA",
    ),
    "myocardial": _Entry(
        "responses",
        "94 people, 4 items",
        "Four signs of myocardial infarction",
        "Rindskopf and Rindskopf (1986), Statistics in Medicine 5",
        "R package randomLCA",
    ),
    "eye_hair": _Entry(
        "table",
        "592 people, 4 x 4",
        "Eye colour by hair colour",
        "Snee (1974)",
        "R package datasets",
    ),
    "ucb": _Entry(
        "table",
        "4,526 people, 2 x 2 x 6",
        "Graduate admissions at Berkeley by gender and department",
        "Bickel, Hammel and O'Connell (1975)",
        "R package datasets",
    ),
    "occupational_status": _Entry(
        "table",
        "3,498 people, 8 x 8",
        "Occupational status of British fathers and their sons",
        "Goodman (1979)",
        "R package datasets",
    ),
}
NAMES = tuple(_CATALOGUE)


def available() -> pd.DataFrame:
    """List the bundled data sets, with their kind, size, description and credit."""
    import pandas as pd

    return pd.DataFrame(list(_CATALOGUE.values()), index=pd.Index(NAMES, name="name"))


def path(name: str) -> Path:
    """The CSV file of a bundled data set."""
    if name not in _CATALOGUE:
        raise DataError(f"There is no bundled data set {name!r}. Choose from {', '.join(NAMES)}.")
    return Path(__file__).with_name("bundled") / f"{name}.csv"


def load(name: str) -> Responses | Table:
    """Load a bundled data set.

    Parameters
    ----------
    name
        One of the names that `available` lists.

    Returns
    -------
    Responses or Table
        Right/wrong answers or a count table, as the data set's kind says.

    Examples
    --------
    >>> load("lsat7").n_people
    1000
    """
    from .read_responses import read_responses
    from .read_table import read_table

    file = path(name)
    return read_table(file) if _CATALOGUE[name].kind == "table" else read_responses(file)
