"""A stand-in decision service on loopback, for tests and for a first try.

    python -m agentkit.testing.systemone [PORT]

It speaks System One, Cloudflare's wrapping of it, and the chat completions that the provider
`openai-compatible` asks for. It is no model: it favours the option that shares most words with
the state, so its answers are repeatable and mean little.
"""

import json
import math
import re
import sys
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from agentkit.testing.loopback import Answer, Loopback, Received

MODEL = "word-overlap"


def respond(request: Received, models: Sequence[str] = (MODEL,)) -> Answer:
    """Answer as a healthy service would: `loopback.respond = respond`."""
    if (request.method, request.path) == ("GET", "/v1/models"):
        about = {"description": "A stand-in, not a model", "release_date": "2026-01-01"}
        owner = {"object": "model", "created": 0, "owned_by": "stand-in"}
        chat_models = {"object": "list", "data": [{"id": name, **owner} for name in models]}
        return Answer.json({"models": [{"name": name, **about} for name in models], **chat_models})
    if (request.method, request.path) == ("POST", "/v1/chat/completions"):
        with suppress(ValueError, LookupError, TypeError):
            return Answer.json(complete(request.json))
        return Answer.json({"error": {"message": "The stand-in answers only ak's prompts."}}, 400)
    if (request.method, request.path) == ("POST", "/v1/systemone"):
        return Answer.json(judge(request.json))
    if request.method == "POST" and "/ai/run/@cf/cloudflare/" in request.path:
        return Answer.json({"result": judge(request.json), "success": True, "errors": []})
    return Answer.json({"detail": "Not Found"}, 404)


def judge(body: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON of a good reply to a request's JSON, for a test to send or to spoil."""
    state = _words(body["state"])
    answers = {key: _answer(question, state) for key, question in body["questions"].items()}
    usage = {"input_tokens": len(json.dumps(body)) // 4, "output_tokens": len(answers)}
    return {"model": body["model"], "answers": answers, "usage": usage}


def complete(body: Mapping[str, Any]) -> dict[str, Any]:
    """The same for a chat completion, with the log-probabilities of each answer's token."""
    prompt = json.loads(body["messages"][-1]["content"])
    facts, certain = _words(prompt["facts"]), {"logprob": 0.0, "top_logprobs": []}
    tokens: list[dict[str, Any]] = []
    for key, question in prompt["questions"].items():
        answer = _answer({"type": "choice", "criteria": question["options"]}, facts)
        shares = Counter(answer["probabilities"]).most_common(20)
        top = [{"token": option, "logprob": math.log(share or 1e-9)} for option, share in shares]
        opening = ('", "' if tokens else '{"') + f'{key}": "'
        tokens += [{"token": opening, **certain}, {**top[0], "top_logprobs": top}]
    tokens.append({"token": '"}', **certain})
    message = {"role": "assistant", "content": "".join(each["token"] for each in tokens)}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    about = {"id": "chatcmpl-0", "object": "chat.completion", "created": 0, "model": body["model"]}
    return {**about, "choices": [{**choice, "logprobs": {"content": tokens}}]}


def _answer(question: Mapping[str, Any], state: set[str]) -> dict[str, Any]:
    kind, options = question["type"], question.get("criteria") or {}
    if kind == "score":
        options = {str(level): text for level, text in enumerate(options)}
    elif kind == "noul":
        options = {"true": "", "false": "", **options}
    weights = {key: (1 + len(_words(text) & state)) ** 2 for key, text in options.items()}
    total = sum(weights.values())
    # Rounded as services do, so that the sum is only roughly 1.
    shares = {key: round(weight / total, 4) for key, weight in weights.items()}
    if kind == "noul":
        return {"type": kind, "noul": shares["true"]}
    best = max(shares, key=shares.__getitem__)
    answer = {"type": kind, "probabilities": shares, "confidence": shares[best]}
    if kind == "choice":
        return {**answer, "choice": best}
    score = sum(int(level) * share for level, share in shares.items())
    return {**answer, "score": round(score, 4), "legend": options}


def _words(content: object) -> set[str]:
    return set(re.findall(r"\w{4,}", json.dumps(content, ensure_ascii=False).lower()))


def main() -> None:
    """Serve until Ctrl-C."""
    try:
        server = Loopback(int(sys.argv[1]) if sys.argv[1:] else 8765)
    except (OSError, OverflowError, ValueError) as error:
        sys.exit(f"Cannot listen on that port: {error}. Give another as the only argument.")
    server.respond = respond
    with server, suppress(KeyboardInterrupt):
        print(f"A stand-in decision service is at {server.url}. Ctrl-C stops it.", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
