import os
import subprocess
import sys

HEAD = "from rgbd_segmentation.core.compiled import kernel\n"


def test_a_cached_kernel_is_renewed_when_one_that_it_calls_changes(tmp_path):
    body = "from inner import value\n@kernel\ndef outer():\n    return value()\n"
    (tmp_path / "outer.py").write_text(HEAD + body)
    code = "from outer import outer; print(outer(), len(outer.stats.cache_hits))"
    path = os.pathsep.join([str(tmp_path), *sys.path])

    def value_and_hits(value):
        (tmp_path / "inner.py").write_text(f"{HEAD}@kernel\ndef value():\n    return {value}\n")
        command = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}).split()

    assert [value_and_hits(v) for v in (1, 1, 2)] == [[b"1", b"0"], [b"1", b"1"], [b"2", b"0"]]
