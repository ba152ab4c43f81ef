"""The gate's own guarantees, whatever a plugin asks of it."""

import logging
import shutil
import ssl
import subprocess
from contextlib import closing

import pytest

from agentkit import AkError, load_redactor
from agentkit.core.outbound import Gate
from agentkit.sdk.http import Request
from agentkit.sdk.redaction import EMAIL
from agentkit.testing.loopback import Answer, Loopback


def send(*requests, consent=True, **options):
    with closing(Gate("some-service", load_redactor(EMAIL), **options)) as gate:
        return [gate.send(request, lambda: consent, 5) for request in requests][-1]


def refusal(*requests, **options):
    with pytest.raises(AkError) as raised:
        send(*requests, **options)
    return raised.value.code


def test_nothing_passes_without_consent(loopback):
    assert refusal(Request("GET", loopback.url), consent=False) == "outbound.not_allowed"
    assert not loopback.requests


@pytest.mark.parametrize(
    ("query", "body"),
    [("?q=dana%40corp.test", None), ("", {"a": [{"b": "dana@corp.test"}]}), ("", {"a@b.test": 1})],
)
def test_all_outgoing_text_is_scanned_again(loopback, query, body):
    request = Request("POST", f"{loopback.url}/{query}", json=body)
    assert refusal(request) == "outbound.redaction_failed"
    assert not loopback.requests


def test_only_https_and_loopback_are_addresses(loopback):
    assert refusal(Request("GET", f"ftp://{loopback.host}")) == "outbound.address_refused"
    assert refusal(Request("GET", "http:///no-host")) == "outbound.address_refused"


def test_a_test_server_takes_the_hosts_place(loopback, monkeypatch):
    with Loopback() as vendor:
        monkeypatch.setenv("AGENTKIT_SOME_SERVICE_HOST", loopback.host)
        send(Request("GET", f"https://{vendor.host}/a/@b?c=d"))
    assert [request.path for request in loopback.requests] == ["/a/@b?c=d"]


@pytest.mark.parametrize(
    "host",
    [
        "example.test:80",
        "127.0.0.1",
        "127.0.0.1.example.test:80",
        "127.0.0.1:80@example.test:80",
        "http://127.0.0.1:80",
        "127.0.0.1:80/path",
        "127.0.0.1:99999",
    ],
)
def test_a_test_server_must_be_loopback_with_a_port(monkeypatch, host):
    monkeypatch.setenv("AGENTKIT_SOME_SERVICE_HOST", host)
    with pytest.raises(AkError, match="AGENTKIT_SOME_SERVICE_HOST"):
        Gate("some-service", load_redactor(EMAIL))


def test_no_redirect_is_followed_no_cookie_kept_and_no_url_logged(loopback, caplog):
    caplog.set_level(logging.DEBUG)
    loopback.respond = lambda _: Answer(307, headers={"Location": "/moved", "Set-Cookie": "a=b"})
    assert send(*[Request("GET", f"{loopback.url}/account")] * 2).status == 307
    assert [(r.path, r.headers.get("cookie")) for r in loopback.requests] == [
        ("/account", None)
    ] * 2
    assert "account" not in caplog.text


def test_loopback_is_never_proxied(loopback, monkeypatch):
    with Loopback() as proxy:
        for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        send(Request("GET", loopback.url))
    assert (len(loopback.requests), proxy.requests) == (1, [])


def test_a_reply_is_capped_even_if_it_never_ends(loopback):
    loopback.respond = lambda _: Answer(200, b"x" * 100)
    assert len(send(Request("GET", loopback.url), max_reply_bytes=100).body) == 100
    loopback.respond = lambda _: Answer(200, iter(lambda: b"x" * 100, None))
    assert refusal(Request("GET", loopback.url), max_reply_bytes=100) == "outbound.invalid_reply"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_https_needs_a_trusted_certificate(monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    server = Loopback()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    request = Request("GET", f"https://{server.host}")
    with server, Loopback() as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        with pytest.raises(AkError, match="not trusted"):
            send(request)
        monkeypatch.setenv("SSL_CERT_FILE", "gone.pem")
        with pytest.raises(AkError, match="SSL_CERT_FILE names cannot be read"):
            send(request)
        monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
        assert send(request).status == 404
    assert len(server.requests) == 1
