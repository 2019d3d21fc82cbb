"""The works that a methods paragraph may cite."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_REFERENCES = {
    "Alvord & Macready, 1985": (
        "Alvord, G., & Macready, G. B. (1985). Comparing fit of nonsubsuming probability models. "
        "Applied Psychological Measurement, 9, 233–240."
    ),
    "Cox, 1962": (
        "Cox, D. R. (1962). Further results on tests of separate families of hypotheses. Journal "
        "of the Royal Statistical Society, Series B, 24, 406–424."
    ),
    "Hoffman & Gelman, 2014": (
        "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn sampler: Adaptively setting path "
        "lengths in Hamiltonian Monte Carlo. Journal of Machine Learning Research, 15, 1593–1623."
    ),
    "Macready & Dayton, 1977": (
        "Macready, G. B., & Dayton, C. M. (1977). The use of probabilistic models in the "
        "assessment of mastery. Journal of Educational Statistics, 2, 99–120."
    ),
    "Mantel & Haenszel, 1959": (
        "Mantel, N., & Haenszel, W. (1959). Statistical aspects of the analysis of data from "
        "retrospective studies of disease. Journal of the National Cancer Institute, 22, 719–748."
    ),
    "Maydeu-Olivares & Joe, 2005": (
        "Maydeu-Olivares, A., & Joe, H. (2005). Limited- and full-information estimation and "
        "goodness-of-fit testing in 2ⁿ contingency tables: A unified framework. Journal of the "
        "American Statistical Association, 100, 1009–1020."
    ),
    "Rudas, Clogg, & Lindsay, 1994": (
        "Rudas, T., Clogg, C. C., & Lindsay, B. G. (1994). A new index of fit based on mixture "
        "methods for the analysis of contingency tables. Journal of the Royal Statistical Society, "
        "Series B, 56, 623–639."
    ),
    "Rudas & Zwick, 1997": (
        "Rudas, T., & Zwick, R. (1997). Estimating the importance of differential item "
        "functioning. Journal of Educational and Behavioral Statistics, 22, 31–45."
    ),
    "Vuong, 1989": (
        "Vuong, Q. H. (1989). Likelihood ratio tests for model selection and non-nested "
        "hypotheses. Econometrica, 57, 307–333."
    ),
}
_cited: ContextVar[set[str]] = ContextVar("cited")


def cite(work: str) -> str:
    _cited.get().add(_REFERENCES[work])
    return work


@contextmanager
def citing() -> Iterator[set[str]]:
    """Collects the full reference of each work that is cited."""
    token = _cited.set(set())
    try:
        yield _cited.get()
    finally:
        _cited.reset(token)
