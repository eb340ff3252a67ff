"""Results are written whole or not at all, and never over someone else's file."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from facplan.errors import InputError
from facplan.io.output import writing_file, writing_folder

NAMES = ("a.csv", "b.csv")


def write(folder, text, names=NAMES):
    with writing_folder(folder, replacing=NAMES) as scratch:
        for name in names:
            (scratch / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def test_our_own_files_are_replaced_and_stale_ones_go(tmp_path):
    write(tmp_path, "first")
    write(tmp_path, "second", names=NAMES[:1])
    assert contents(tmp_path) == {"a.csv": "second"}


def test_an_edited_result_is_not_replaced(tmp_path):
    write(tmp_path, "first")
    (tmp_path / "b.csv").write_text("my notes")
    with pytest.raises(InputError, match=r"b\.csv"):
        write(tmp_path, "second")
    assert contents(tmp_path) == {"a.csv": "first", "b.csv": "my notes"}


def test_a_full_disk_leaves_the_earlier_results(tmp_path):
    write(tmp_path, "first")
    with pytest.raises(InputError, match="No space"), writing_folder(tmp_path) as scratch:
        (scratch / "a.csv").write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert contents(tmp_path) == dict.fromkeys(NAMES, "first")


def test_a_killed_run_leaves_the_earlier_results(tmp_path):
    write(tmp_path, "first")
    code = (
        "import os, pathlib, facplan.io.output as o\n"
        "with o.writing_file(pathlib.Path('a.csv')) as path:\n"
        "    path.write_text('half'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGKILL
    assert contents(tmp_path) == dict.fromkeys(NAMES, "first")
    write(tmp_path, "second")


def test_runs_at_once_never_mix_their_files(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda run: write(tmp_path, f"run {run}"), range(24)))
    assert len(set(contents(tmp_path).values())) == 1


def test_a_folder_is_not_replaced_by_a_file(tmp_path):
    (tmp_path / "a.csv").mkdir()
    with pytest.raises(InputError), writing_file(tmp_path / "a.csv"):
        pass
