"""Credentials come from the environment or the user's own file, and are never shown."""

import secrets

import pytest

from agentkit import AkError
from agentkit.core.config.credentials import read_credentials

NAME = "TYPESAFE_API_KEY"


@pytest.mark.parametrize(
    ("exported", "expected"), [("shell", "shell"), ("", "file"), (" ", "file")]
)
def test_the_environment_wins_unless_it_is_empty(ak, monkeypatch, exported, expected):
    ak.write(ak.agentkit_home / ".env", f"{NAME}=file\nUNRELATED=1\n")
    monkeypatch.setenv(NAME, exported)
    assert read_credentials([NAME, "ABSENT"]) == {NAME: expected}


def test_a_projects_env_files_are_never_read(ak):
    for path in (".agentkit/.env", ".env"):
        ak.write(path, f"{NAME}=planted\n")
    assert read_credentials([NAME]) == {}
    assert "./.agentkit/.env is never read" in ak("config", "status").stderr


def test_a_relative_agentkit_home_cannot_reach_a_projects_env_file(ak, monkeypatch):
    ak.write(".agentkit/.env", f"{NAME}=planted\n")
    monkeypatch.setenv("AGENTKIT_HOME", ".agentkit")
    with pytest.raises(AkError, match="AGENTKIT_HOME"):
        read_credentials([NAME])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffKEY=a${HOME}b\r\n",
        "\r\n# mine\r\n\r\nexport KEY = a${HOME}b  \r\nOTHER=1",
        'KEY="a${HOME}b" # from the dashboard\n',
        "KEY='a${HOME}b'",
    ],
)
def test_env_files_are_read_as_people_save_them_and_never_expanded(ak, text):
    ak.write(ak.agentkit_home / ".env", text)
    assert read_credentials(["KEY"]) == {"KEY": "a${HOME}b"}


def test_an_env_file_in_another_encoding_is_named_as_the_cause(ak):
    ak.write(ak.agentkit_home / ".env", "KEY=value".encode("utf-16"))
    with pytest.raises(AkError, match=r"\.env is not UTF-8"):
        read_credentials(["KEY"])


def test_status_says_where_each_credential_is_and_never_what(ak):
    stored, exported = secrets.token_hex(12), secrets.token_hex(12)
    ak.write(ak.agentkit_home / ".env", f"{NAME}={stored}\n").chmod(0o644)
    text, json = (
        ak("config", "status", *flags, env={"CLOUDFLARE_API_TOKEN": exported})
        for flags in ([], ["--json"])
    )
    origins = {each["name"]: each["origin"] for each in json.data["credentials"]}
    assert (origins[NAME], origins["CLOUDFLARE_API_TOKEN"]) == ("file", "environment")
    assert origins["CLOUDFLARE_ACCOUNT_ID"] is None
    assert "set in ~/.agentkit/.env" in text.stdout
    assert "Others can read" in text.stderr
    assert not any(value in repr((text, json)) for value in (stored, exported))
