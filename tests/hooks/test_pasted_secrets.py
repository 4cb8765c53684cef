import json

import pytest

from hookd.support.redact import redact
from hookd.support.redact.certain import secrets_in
from tests.harness import kiro

TOKEN = "ghp_" + "Zq8Lm2Vt7Rc4" * 3
KEY_LINE = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW"
KEY = f"-----BEGIN EC PRIVATE KEY-----\n{KEY_LINE}\n{KEY_LINE}\n-----END EC PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f"GITHUB_TOKEN={TOKEN}", "a GitHub token"),
        (f"clone https://me:{TOKEN}@github.com/a/b", "a GitHub token"),
        ("use AKIA" + "Q7RZ2M4XW6TB3NVD.", "an AWS key"),
        (KEY, "a private key"),
        (json.dumps({"private_key": KEY}), "a private key"),
        ("postgres://app:Tr0ub4dor@db/shop", "a password in a URL"),
        ("DB_PASSWORD='Tr0ub4dor&3'", "a password"),
        ("the password is Tr0ub4dor.", "a password"),
        ("the db_pass is Xk9fj3LqW7zP", "a password"),
        ('{"api_key": "9f8Kd72hSm10Qx7LpZ4e"}', "a key or token"),
        ("Authorization: Bearer 9f8Kd72hSm10Qx7LpZ4e", "a key or token"),
    ],
)
def test_what_is_certain(text, kind):
    assert list(secrets_in(text).values()) == [kind]
    assert not any(secret[:40] in redact(text) for secret in secrets_in(text))


@pytest.mark.parametrize(
    "text",
    [
        "the password is hashed with argon2id, and the token is base64",
        "why is the password: field empty? Password: required",
        "ghp_" + "x" * 36,
        "AKIAIOSFODNN7EXAMPLE",
        "OPENAI_API_KEY=sk-your-key-goes-here-1234567890",
        "use sk-learn-Pipeline-with-2-steps",
        "postgres://user:password@localhost:5432/db or redis://:${PASS}@cache:6379",
        "API_KEY=$API_KEY password=<yours> token: ${{ secrets.TOKEN }}",
        "password: z.string().min(8), token = getToken2FA(user); password == md5sum1",
        "next_page_token=9f8Kd72hSm10Qx7LpZ4e max_tokens=40960000000000",
        "-----BEGIN RSA PRIVATE KEY-----\n...\n-----END RSA PRIVATE KEY-----",
        "revert 9fceb02d0ae598e95dc970b74767f19372d61af8",
    ],
)
def test_what_is_not(text):
    assert secrets_in(text) == {}


def test_a_secret_counts_once_wherever_a_long_text_is_cut():
    for lead in range((16 << 10) - 260, (16 << 10) + 10, 7):
        assert len(secrets_in(f"{' ' * lead}token: {TOKEN} {KEY}{' ' * 9000}")) == 2


def test_each_chat_is_warned_once_also_by_the_fallback(warm):
    pasted = kiro.prompt(f"push with {TOKEN}")
    warned = json.loads(warm.shim(pasted, "--host", "claude").stdout)["systemMessage"]
    assert "a GitHub token" in warned and "rotate it" in warned and TOKEN[4:12] not in warned
    assert warm.shim(pasted, "--host", "claude").stdout == ""
    with warm.without_daemon():
        relayed = warm.shim(kiro.prompt(f"{TOKEN} {'log ' * 300_000}\n{KEY}")).stdout
    assert "meant for the user" in relayed and "a private key" in relayed
    assert "GitHub" not in relayed
    assert "a GitHub token" in warm.shim(pasted | {"session_id": "other"}).stdout
    assert TOKEN.encode() not in warm.stored_bytes()
