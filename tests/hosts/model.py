"""Runs inside a new network namespace: a scripted model on loopback, and one command beside it.

It reads a job as JSON on stdin, and prints what happened as JSON. `rig.py` is its only caller.
"""

import json
import os
import socket
import struct
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8731
# Shown empty: the machine's own settings and sockets. /run then holds the host's temporary files.
_HIDDEN = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/opencode", "/run")
_SET_FLAGS, _UP = 0x8914, 0x1


def messages(reply, body, number):
    """One reply in Anthropic's Messages protocol."""
    if "tool" in reply:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": reply["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply["input"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply["text"]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    stop = {"stop_reason": "tool_use" if "tool" in reply else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"model": body["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(reply, body, number):
    """One reply in OpenAI's Responses protocol."""
    if "tool" not in reply:
        content = [{"type": "output_text", "text": reply["text"]}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    else:
        item = {"call_id": f"call_{number}", "name": reply["tool"]}
        if "namespace" in reply:
            item["namespace"] = reply["namespace"]
        if isinstance(reply["input"], str):
            item |= {"type": "custom_tool_call", "input": reply["input"]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply["input"])}
    response = {"id": f"resp_{number}"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def generate_content(reply, body, number):
    """One reply in Google's protocol."""
    if "tool" in reply:
        part = {"functionCall": {"name": reply["tool"], "args": reply["input"]}}
    else:
        part = {"text": reply["text"]}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"totalTokenCount": 2}}]


def chat_completions(reply, body, number):
    """One reply in OpenAI's Chat Completions protocol."""
    if "tool" in reply:
        function = {"name": reply["tool"], "arguments": json.dumps(reply["input"])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        choice = {"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
    else:
        choice = {"delta": {"content": reply["text"]}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 1}
    usage["prompt_tokens_details"] = {"cached_tokens": 7}
    return [{"id": f"chat_{number}", "choices": [{"index": 0, **choice}], "usage": usage}]


_PROTOCOLS = {
    "/v1/chat/completions": chat_completions,
    "/v1/messages": messages,
    "/v1/responses": responses,
    "streamGenerateContent": generate_content,
}


class Model(ThreadingHTTPServer):
    """Records each request, and answers with the first reply of the script that fits it."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", PORT), _Handler)
        self.script, self.requests, self.lock = script, [], threading.Lock()

    def reply_to(self, text):
        with self.lock:
            self.requests.append(json.loads(text))
            for reply in self.script:
                if reply.get("when", "") in text:
                    if not reply.get("always"):
                        self.script.remove(reply)
                    return reply
            return {"text": "Done."}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        path = self.path.partition("?")[0]
        protocol = next((each for end, each in _PROTOCOLS.items() if path.endswith(end)), None)
        if not protocol:
            return self.send_error(404)
        reply = self.server.reply_to(text)
        time.sleep(reply.get("delay", 0))
        if status := reply.get("status"):
            error = {"type": "api_error", "code": status, "message": reply["text"]}
            return self._send(status, "application/json", json.dumps({"error": error}))
        stream = "".join(
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in protocol(reply, json.loads(text), os.urandom(8).hex())
        )
        return self._send(200, "text/event-stream", stream)

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def main():
    job = json.load(sys.stdin)
    import fcntl  # the tests import this module on Windows too

    routes = open("/proc/net/route").readlines()[1:]  # noqa: SIM115
    assert not routes, "a host must never run where it can reach a network"
    with socket.socket() as probe:
        fcntl.ioctl(probe, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    for folder in filter(os.path.isdir, _HIDDEN):
        subprocess.run(["mount", "-nt", "tmpfs", "empty", folder], check=True, env=job["env"])
    model = Model(job["script"])
    threading.Thread(target=model.serve_forever, daemon=True).start()
    done = subprocess.run(
        job["command"],
        cwd=job["cwd"],
        env=job["env"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    json.dump([done.returncode, done.stdout, done.stderr, model.requests], sys.stdout)


if __name__ == "__main__":
    main()
