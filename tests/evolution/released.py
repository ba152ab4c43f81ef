"""The homes that earlier releases wrote, kept in `samples/`. Never change those."""

import hashlib
import json
from pathlib import Path

import agentkit

MADE_IN = "/tmp/ak-release-sample"


def digest(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def unpack(ak, sample):
    """Unpack a sample as if it had been made here: seals and some names depend on its paths."""
    files = json.loads((Path(__file__).with_name("samples") / sample).read_text())
    for name, (permissions, text) in files.items():
        path, text = ak.folder / name, text.replace(MADE_IN, str(ak.folder))
        if '"seal"' in text:
            fields = {key: value for key, value in json.loads(text).items() if key != "seal"}
            text = json.dumps({**fields, "seal": digest(fields)})
            if path.parent.name == "installed":
                path = path.with_name(digest(fields["folder"])[-32:] + ".json")
        ak.write(path, text).chmod(int(permissions, 8))


def approve(name):
    token = agentkit.apply_candidate(name).approval.plan_token
    return agentkit.apply_candidate(name, plan=token, confirm=True).candidate_id
