import os
import subprocess
import sys

import pytest

HEAD = "from rgbd_segmentation.core.compiled import kernel\n"
CALL = "from own.outer import outer; print(outer(), len(outer.stats.cache_hits))"


@pytest.fixture
def run(tmp_path):
    """Runs a kernel that takes its value from another file. Gives it, and the cache's hits."""
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "__init__.py").touch()
    plain = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    plain["PYTHONPATH"] = os.pathsep.join([str(tmp_path), *sys.path])

    def run(value=1, imports="from .inner import value", use="value()", **environment):
        inner = f"VALUE = {value}\n@kernel\ndef value():\n    return VALUE\n"
        outer = f"{imports}\n@kernel\ndef outer():\n    return {use}\n"
        for name, source in (("inner", inner), ("outer", outer)):
            (tmp_path / "own" / f"{name}.py").write_text(HEAD + source)
        output = subprocess.check_output([sys.executable, "-Bc", CALL], env=plain | environment)
        return tuple(map(int, output.split()))

    return run


@pytest.mark.parametrize(
    "how",
    [(), ("from .inner import VALUE", "VALUE"), ("from . import inner", "inner.VALUE")],
    ids=["a kernel", "a constant", "a module"],
)
def test_a_cached_kernel_is_renewed_when_what_it_imports_changes(run, how, tmp_path):
    assert [run(value, *how) for value in (1, 2)] == [(1, 0), (2, 0)]
    assert len(list(tmp_path.rglob("outer.*.nbi"))) == 1


@pytest.mark.parametrize(("pattern", "share"), [("*.nbi", 0), ("*.nbi", 0.5), ("*.nbc", 0.9)])
def test_a_truncated_cache_is_rebuilt(run, pattern, share, tmp_path):
    run()
    for file in tmp_path.rglob(pattern):
        os.truncate(file, int(share * file.stat().st_size))
    assert [run(), run()] == [(1, 0), (1, 1)]


def test_with_nowhere_else_to_write_the_cache_goes_to_the_temporary_folder(run, tmp_path):
    # A file in a folder's place stops even root.
    (blocked := tmp_path / "own" / "__pycache__").touch()
    places = dict(HOME=str(blocked), XDG_CACHE_HOME=str(blocked), TMPDIR=str(tmp_path))
    (temporary := tmp_path / f"rgbd_segmentation-{os.getuid()}").touch()
    assert run(**places) == (1, 0)
    temporary.unlink()
    assert [run(**places), run(**places)] == [(1, 0), (1, 1)]
