import json
import shlex
from types import SimpleNamespace

import pytest

from rgbd_segmentation import extras
from rgbd_segmentation.errors import Error

GIT = {"url": "https://example.org/it.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
ORIGINS = [
    (None, [".[train]"]),
    (GIT, ["rgbd_segmentation[train] @ git+https://example.org/it.git@abc"]),
    ({"url": "file:///it's/a.whl"}, ["rgbd_segmentation[train] @ file:///it's/a.whl"]),
    ({"url": "file:///my%20ws", "dir_info": {"editable": True}}, ["-e", "/my ws[train]"]),
]


@pytest.mark.parametrize(("origin", "words"), ORIGINS)
def test_the_command_installs_from_where_the_package_came(origin, words, monkeypatch):
    found = SimpleNamespace(read_text=lambda _: origin and json.dumps(origin))
    monkeypatch.setattr(extras, "distributions", lambda name: [found])
    extras.require_extra("train", "training", "json")
    with pytest.raises(Error, match="training needs the extra") as caught:
        extras.require_extra("train", "training", "json", "no_such_module")
    assert shlex.split(str(caught.value).split(": ")[1])[-len(words) :] == words
