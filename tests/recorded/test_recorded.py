"""What a program reads from `ak` today, it reads tomorrow. A field may be added, and no more."""

import json

import pytest

from tests.recorded.scenes import HERE, SCENES, play


def differences(recorded, now, place=""):
    if isinstance(recorded, dict) and isinstance(now, dict):
        for key, value in recorded.items():
            yield from differences(value, now.get(key, "(absent)"), f"{place}.{key}")
    elif isinstance(recorded, list) and isinstance(now, list) and len(recorded) == len(now):
        for number, pair in enumerate(zip(recorded, now, strict=True)):
            yield from differences(*pair, f"{place}[{number}]")
    elif recorded != now:
        yield f"{place}: {recorded!r} became {now!r}"


@pytest.mark.parametrize("scene", SCENES)
def test_the_json_is_as_recorded(ak, scene):
    recorded = json.loads((HERE / f"{scene}.json").read_text())
    steps = zip(recorded, play(scene, ak), strict=True)
    changes = [change for old, new in steps for change in differences(old, new, old["command"])]
    assert not changes, "\n".join(changes)
