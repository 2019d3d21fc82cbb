"""A study's power curve."""

from matplotlib.figure import FigureBase

from ...results.study import StudyRecord
from .canvas import as_percent, legend_below, resize
from .lettering import short
from .palette import GREY, INK, model_colours


def draw_power(area: FigureBase, study: StudyRecord, *, rule: str = "verdict") -> None:
    rates, settings = study.verdicts(rule), study.settings
    if rates.empty:
        area.text(0.5, 0.5, "The study was stopped before any data set was finished.", ha="center")
        return
    methods, sizes = rates.index.unique("method"), rates.index.unique("n_people")
    resize(area, max(7, 3.2 * len(methods)), 4.4)
    styles: dict[str, dict] = {
        name: {"color": colour, "marker": marker, "label": short(settings["labels"][name])}
        for (name, colour), marker in zip(
            model_colours(settings["models"]).items(), "os", strict=True
        )
    }
    styles["both"] = {"color": GREY, "marker": "^", "ls": "--", "label": "both"}
    styles["neither"] = {"color": INK, "marker": "v", "ls": ":", "label": "neither"}
    if study.n_failed:
        styles["failed"] = {"color": GREY, "marker": "x", "ls": "-.", "label": "failed"}
    axes = area.subplots(1, len(methods), sharey=True, squeeze=False)[0]
    for ax, method in zip(axes, methods, strict=True):
        handles = []
        for at, (outcome, style) in enumerate(styles.items()):
            curve = rates.loc[method].xs(outcome, level="outcome")
            # A slight shift keeps equal rates from hiding each other.
            people = curve.index * (max(sizes.max() / sizes.min(), 2) ** 0.008) ** (at - 1.5)
            handles.append(
                ax.errorbar(people, curve["rate"], curve["mc_error"], capsize=2, **style)
            )
        ax.set(xscale="log", xlabel="People", ylim=(-0.03, 1.03), title=f"{method} method")
        ax.set_xlim(sizes.min() / 1.25, sizes.max() * 1.25)
        ax.set_xticks(sizes, [f"{size:,}" for size in sizes], rotation=45 * (len(sizes) > 6))
        ax.minorticks_off()
    axes[0].set_ylabel("Share of data sets, ± one Monte Carlo error")
    as_percent(axes[0].yaxis)
    chosen = {"verdict": "Verdicts", "vuong": "Choices by Vuong's test"}
    area.suptitle(
        f"{chosen.get(rule, f'Choices by {rule.upper()}')} when the truth is "
        f"{short(settings['labels'][settings['truth']])}"
        f"{'' if study.is_complete else ' (study interrupted)'}"
    )
    legend_below(area, handles, 5)
