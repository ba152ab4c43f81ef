"""What an earlier release stored still opens whole. Add samples, and never change one."""

import json
from pathlib import Path

from agentkit_command_learn.new.suggestions import Offer, Suggestions
from agentkit_command_learn.store import Notebook, WrittenRequest, read_stored

FORMATS = {
    "lessons/checks-": Notebook,
    "lessons/requests/": WrittenRequest,
    "lessons/new/request-": Offer,
    "lessons/new/suggestions": Suggestions,
}


def test_version_1_of_every_format_opens_whole(ak, shop):
    files = json.loads((Path(__file__).parent / "samples/lessons-1.json").read_bytes())
    paths = {name: ak.write(ak.agentkit_home / name, json.dumps(files[name])) for name in files}
    for start, form in FORMATS.items():
        (name,) = (each for each in files if each.startswith(start))
        assert read_stored(paths[name], form).model_dump(mode="json") == files[name]
    for flags, id in [((), "0f985c2a70"), (("--new",), "9976a305ea")]:
        assert shop.learn(*flags, "--dismiss", id, "--json").data["dismissed"] == [id]
