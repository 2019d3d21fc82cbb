"""What all studies share: where they keep their work, and how they print."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import bayesmix as bm
from bayesmix.selection.replicates import run_replicates


@dataclass(frozen=True)
class Settings:
    folder: Path
    n_jobs: int
    seed: int
    scale: float

    def options(self, name):
        """Each design has a checkpoint and a seed of its own."""
        self.folder.mkdir(parents=True, exist_ok=True)
        checkpoint = self.folder / f"{name}-{self.seed}.jsonl".replace(" ", "_").replace("%", "")
        seed = self.seed * 2**32 + zlib.crc32(name.encode())
        return {"n_jobs": self.n_jobs, "checkpoint": checkpoint}, seed

    def study(self, name, truth, sizes, replicates, **options):
        shared, seed = self.options(name)
        replicates = max(1, round(replicates * self.scale))
        return bm.study(truth, sizes, replicates=replicates, random_seed=seed, **shared, **options)

    def run(self, name, analyse, sizes, replicates):
        shared, seed = self.options(name)
        return run_replicates(
            analyse, sizes, max(1, round(replicates * self.scale)), seed, **shared
        )


def percent(flags):
    return f"{100 * flags.mean():.1f}"


def show(title, rows):
    """Print dictionaries as a Markdown table."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    lines = [columns, ["---"] * len(columns), *([row.get(c, "") for c in columns] for row in rows)]
    print(f"\n### {title}\n")
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), flush=True)
