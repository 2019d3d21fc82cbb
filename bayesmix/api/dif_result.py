"""Differential item functioning, item by item."""

from ..report.text.dif import notes
from ..results.dif import DifRecord
from .result import Result


class Dif(Result, DifRecord):
    """Whether people of equal total score, in two groups, answer each item alike.

    Attributes
    ----------
    table
        A row for each ``item``, the ``flagged`` ones first, and then by ``mh_chi2``. An item is
        flagged if ``mh_p`` is under 0.05 over the number of items, ``trend_p`` is under 0.01 over
        it, or ``uniform_lower`` is over 0.005; and if
        ``no_dif_lower``, or without it the estimate, is over 0.005 too. Four
        quantities each have the columns
        ``_estimate`` (from the observed shares, biased upward), ``_median``, ``_lower`` and
        ``_upper``:

        - ``no_dif``: π*, the share of people that "no DIF" cannot describe;
        - ``uniform``: π* when one odds ratio is allowed at all levels;
        - ``gain``: the first less the second;
        - ``balanced``: ``no_dif`` if the two groups were equally large.

        ``odds_ratio`` is the common one that minimises π, and ``mh_odds_ratio``, ``mh_chi2``,
        ``mh_p`` and ``mh_delta`` are Mantel and Haenszel's. A ratio above 1, or a negative ETS
        delta, favours the reference group. ``trend_p`` tests whether the groups' difference changes
        with the score. ``residual_level`` names the level with most of the
        residual, and ``n_people`` and ``n_levels`` give the size of the item's table.
        ``reliable`` says whether there are draws that passed their checks; if not, medians and
        limits are NaN, and ``problem`` says why (it is empty when no posterior was asked for).
    levels
        A row for each ``item`` and ``level`` (a range of scores, such as ``"3-7"``), from the
        lowest: ``lowest_score``, ``highest_score``, the people ``n_reference`` and ``n_focal``,
        their shares ``right_reference`` and ``right_focal``, and ``residual``, the level's part of
        the residual under no DIF. That adds up to 1 for an item, and is the posterior mean where
        the draws are reliable.
    idata
        The draws of ``no_dif``, ``uniform``, ``gain`` and ``balanced`` by ``item``, with the
        coordinate ``reliable``. None if no posterior was asked for.
    settings
        ``group`` (the column's name), the groups ``reference`` and ``focal``, their sizes
        ``n_reference`` and ``n_focal``, ``ranked_by`` (a column of `table`), ``opposed`` (items
        that run against the rest), ``posterior``, ``ci_prob`` and ``seed``.
    notes
        Who and what was left out, and why, in sentences.
    """

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(notes(self))
