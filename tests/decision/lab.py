"""A sandbox whose every provider is a loopback server, and the requests to send there."""

import hashlib
import json
import os

import yaml

from agentkit import compare, parse_request
from agentkit.core.plugins import CONSUMERS, load
from agentkit.features.shadow.request import example_request
from agentkit.testing import systemone
from agentkit.testing.loopback import Answer

# Shaped like no vendor's key, so that only knowing them can redact them.
KEY = "-".join(["plain", "typesafe", "words"])
TOKEN = "-".join(["plain", "cloudflare", "words"])
ACCOUNT = hashlib.sha256(b"account").hexdigest()[:32]
CREDENTIALS = {
    "TYPESAFE_API_KEY": KEY,
    "CLOUDFLARE_API_TOKEN": TOKEN,
    "CLOUDFLARE_ACCOUNT_ID": ACCOUNT,
}
MODELS = {
    "typesafe": "jev-latest",
    "cloudflare": "clef",
    "systemone": "jev-latest",
    "openai-compatible": "chat",
}
INSTALLED = load(CONSUMERS)


def example(consumer="fix-complexity", **state):
    request = json.loads(json.dumps(example_request(INSTALLED.named(consumer))))
    request["state"].update(state)
    return request


def routing_request(skills, prompts):
    """As existing evaluation scripts write it, from (name, description) pairs."""
    catalog = [
        {"id": f"s{n:03}", "name": name, "description": description}
        for n, (name, description) in enumerate(skills)
    ]
    cases = [{"id": f"c{n:03}", "prompt": prompt} for n, prompt in enumerate(prompts)]
    return {
        "consumer": "skill-routing-eval",
        "state": {"catalog": catalog, "cases": cases},
        "legacy": {case["id"]: "none" for case in cases},
    }


class Lab:
    def __init__(self, ak, server):
        self.ak = ak
        self.server = server
        self.requests = server.requests
        server.respond = systemone.respond
        self.point_at(server.host)

    def point_at(self, host):
        self.endpoint = f"http://{host}"
        self.setenv(AGENTKIT_TYPESAFE_HOST=host, AGENTKIT_CLOUDFLARE_HOST=host)

    def setenv(self, **variables):
        """For the CLI and the API alike. The `ak` fixture restores the environment."""
        self.ak.env.update(variables)
        os.environ.update(variables)

    def configure(self, folder, **settings):
        section = {key: value for key, value in settings.items() if value is not None}
        self.ak.write(folder / "config.yaml", yaml.safe_dump({"semantic_decision": section}))

    def allow(self, provider="typesafe", **settings):
        """Opt in for every installed consumer, with credentials."""
        self.setenv(**CREDENTIALS)
        usual = {
            "enabled": True,
            "provider": provider,
            "model": MODELS.get(provider),
            "endpoint": self.endpoint if provider in ("systemone", "openai-compatible") else None,
            "consumers": dict.fromkeys(INSTALLED.by_name, True),
        }
        self.configure(self.ak.agentkit_home, **{**usual, **settings})

    def compare(self, request=None, cwd=None):
        return compare(parse_request(request or example(), INSTALLED), cwd)

    def run(self, request=None, *flags):
        text = json.dumps(request or example(), separators=(",", ":"), ensure_ascii=False)
        return self.ak("eval", "decision", "-", "--json", *flags, input=text)

    def spoil(self, change):
        """Reply with what `change` makes of a good reply's JSON."""

        def respond(request):
            reply = systemone.judge(request.json)
            change(reply)
            return Answer.json(reply)

        self.server.respond = respond
