"""Threads, Ctrl-C, and awkward disks."""

import os
import resource
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import bayesmix as bm
from bayesmix import caches
from bayesmix.api import study_replicate
from bayesmix.cli import main
from bayesmix.engine import engine

from .studies.designs import rasch_b


def test_threads_get_the_results_that_they_would_alone(monkeypatch):
    def tests_of(name):
        result = bm.compare(bm.datasets.load(name), posterior=False, random_seed=0)
        return result.tests, result.fits["lsm"].persons()

    names = ["lsat6", "lsat7", "stouffer_toby"] * 2
    monkeypatch.setattr(engine, "_graphs", {})  # So that the threads race to compile.
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(tests_of, names))
    for found, alone in zip(together, map(tests_of, names[:3]), strict=False):
        for pair in zip(found, alone, strict=True):
            pd.testing.assert_frame_equal(*pair)


@pytest.mark.parametrize("wrapper", [SystemError, RuntimeError])
def test_ctrl_c_inside_compiled_code_keeps_the_finished_data_sets(wrapper, monkeypatch):
    real, calls = study_replicate.run_comparison, []

    def interrupted(*args, **options):
        calls.append(None)
        if len(calls) == 3:
            raise wrapper("returned a result with an exception set") from KeyboardInterrupt()
        return real(*args, **options)

    monkeypatch.setattr(study_replicate, "run_comparison", interrupted)
    study = bm.study(rasch_b(5), 200, replicates=6, n_jobs=1, random_seed=0)
    assert len(study.replicates) == 2 and not study.n_failed and not study.is_complete


def test_a_full_disk_is_an_error_and_not_a_crash(tmp_path):
    def small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    command = ["compare", "stouffer_toby", "--no-posterior", "--seed=1", f"--save={tmp_path}/a.nc"]
    assert main(command) == 0  # This also fills the caches, which the limit would not allow.
    before = (tmp_path / "a.nc").read_bytes()
    done = subprocess.run(
        [sys.executable, "-m", "bayesmix", *command], preexec_fn=small_files, capture_output=True
    )
    assert done.returncode == 1 and b"free space" in done.stderr and b"Rasch" in done.stdout
    assert (tmp_path / "a.nc").read_bytes() == before


def test_a_path_that_is_not_a_regular_file_is_left_alone(tmp_path, capsys):
    os.mkfifo(pipe := tmp_path / "pipe")
    (link := tmp_path / "link").symlink_to(pipe)
    fit = bm.fit(bm.datasets.load("lsat6"))
    writers = [
        fit.save,
        fit.to_html,
        lambda path: bm.write_csv(fit.items(), path),
        lambda path: bm.study(fit, 100, checkpoint=path, random_seed=0),
    ]
    for write in writers:
        for path in pipe, link:
            with pytest.raises(bm.DataError, match="not a regular file"):
                write(path)
    assert main(["compare", "lsat6", "--report", str(pipe)]) == 1
    assert "--report" in capsys.readouterr().err and stat.S_ISFIFO(pipe.stat().st_mode)


def test_without_a_writable_home_the_caches_go_to_a_private_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # Nobody, not even root, can make a folder inside a file.
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path / "file" / "home")})
    monkeypatch.setattr(caches.tempfile, "tempdir", str(tmp_path))
    caches.find_room()
    folder = tmp_path / f"bayesmix-{os.getuid()}"
    assert str(folder) in os.environ["PYTENSOR_FLAGS"] and folder.stat().st_mode & 0o777 == 0o700
    script = "import pytensor; print(pytensor.config.base_compiledir)"
    shown = subprocess.check_output([sys.executable, "-c", script], env=os.environ, text=True)
    assert shown.startswith(str(folder))

    folder.chmod(0o777)
    del os.environ["PYTENSOR_FLAGS"]
    caches.find_room()
    assert f"{folder}/" not in os.environ["PYTENSOR_FLAGS"]
