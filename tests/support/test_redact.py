"""Fake secrets are put together at run time, so that scanners find none in the repository."""

import base64
import hashlib
import json
import string
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookd.support.redact import MARK, head, redact, tail


def noise(length):
    """Letters and digits that look random and are the same in every run."""
    encoded = base64.b64encode(hashlib.shake_128(b"noise").digest(2 * length)).decode()
    return "".join(filter(str.isalnum, encoded))[:length]


TOKENS = [
    *(
        prefix + noise(40)
        for prefix in """
            sk- sk-ant-api03- sk-proj- sk_live_ rk_test_ whsec_ ghp_ gho_ github_pat_ glpat- xoxb-
            xapp- AIza ya29. GOCSPX- npm_ hf_ gsk_ shpat_ dop_v1_ pypi-Ag dckr_pat_ hvs. tskey- xai-
        """.split()  # noqa: SIM905
    ),
    "AKIA" + noise(16).upper(),
    "SG." + noise(22) + "." + noise(43),
    "eyJ" + noise(30) + ".eyJ" + noise(60) + "." + noise(43),
    "123456789" + ":AA" + noise(33),
]
KEY_BODY = base64.b64encode(hashlib.shake_128(b"key").digest(2350)).decode()
KEY_LINES = [KEY_BODY[at : at + 64] for at in range(0, len(KEY_BODY) - 20, 64)] + ["Zq3xT9=="]
KEY = "\n".join(
    ["-----BEGIN RSA PRIV" + "ATE KEY-----", *KEY_LINES, "-----END RSA PRIV" + "ATE KEY-----"]
)

# The secret goes where the § is.
PLACES = r"""
    psql postgres://admin:§@db.example.invalid:5432/shop
    REDIS_URL=redis://:§@cache:6379/0
    git clone https://me@example.invalid:§@example.invalid/a.git
    curl 'https://example.invalid/?a=1&access_token=§&page=2'
    tool --password § --verbose
    tool --db-password=§ run
    tool --api-key "§" run
    keytool -list -storepass § -v
    mysql -u root -p§ shop
    mysqldump -h db -p'§' shop > shop.sql
    curl -u admin:§ https://example.invalid
    curl -sSu "admin:§" https://example.invalid
    curl --user 'admin:§' https://example.invalid
    sshpass -p § ssh -p 2222 host
    docker login -u me -p § registry.example.invalid
    docker login \⏎  -u me \⏎  -p § registry.example.invalid
    ssh-keygen -t ed25519 -N '§' -f key
    mongosh -u me -p § shop
    redis-cli -h cache -a § ping
    sqlcmd -S db -U sa -P § -Q 'select 1'
    ldapsearch -x -w § -b dc=example
    unzip -P § a.zip
    7z x -p§ a.7z
    htpasswd -bc .htpasswd me §
    openssl enc -aes-256-cbc -k § -in a
    gh secret set DEPLOY --body "§"
    aws configure set aws_secret_access_key §
    echo § | docker login --password-stdin
    printf '%s' '§' | sudo -S true
    export GITHUB_TOKEN=§
    PGPASSWORD=§ psql -h db
    DB_PASS="§" make
    STRIPE_KEY=§; make
    TOKEN=§&&make
    TOKEN="$(login password=§)"
    ENV DB_PASSWORD §
    Server=db;Uid=sa;Pwd=§;Database=shop
    {"user": "me", "password": "§", "port": 1}
    {"clientSecret":"§"}
    curl -d "{\"api_key\": \"§\"}" example.invalid
    {"name": "DB_PASSWORD", "value": "§"}
    connect(user="me", password="§")
    connect(password=§)
    api_key: str = '§'
    config["secret"] = "§"
    'password' => '§',
    define('DB_PASSWORD', '§');
    password: §
    auth: password: §
    db:⏎  password: |⏎    §⏎  port: 1
    - name: API_TOKEN⏎  value: §
    <password>§</password>
    machine example.invalid login me password §
    ALTER USER me WITH PASSWORD '§';
    CREATE USER me IDENTIFIED BY '§';
    curl -H "Authorization: Bearer §" example.invalid
    Authorization: Basic §
    {"Authorization": "§"}
    curl -H 'X-Api-Key: §' example.invalid
    my password is §, fix the login
    the password for the staging db is § by the way
    log in with password § and look
    change the password to § please
    use § as the password
    my api key is §
    mi contraseña es §
    我的密码是§，请修复
"""
PLACES = [line.strip().replace("⏎", "\n") for line in PLACES.strip().splitlines()]

# § takes a password, and ¶ a token of no known format.
LABELLED = {
    heading: [line.replace("⏎", "\n") for line in lines]
    for section in ("\n" + Path(__file__).with_name("secrets.txt").read_text()).split("\n# ")[1:]
    for heading, *lines in [section.splitlines()]
}

ORDINARY = r"""
    mkdir -p src/auth/tokens && cp -p a b
    ssh -p 2222 host
    ssh login -p 2222
    mysql -u root -p shop
    docker run --name mysql -p3306:3306 mysql
    docker run --name mongo -p 27017:27017 mongo
    docker run -u 1000:1000 httpd
    docker login --password-stdin -u me
    docker build --secret id=npm,src=.npmrc .
    skopeo inspect docker://alpine:3@sha256:0123456789abcdef
    date -u +%H:%M && curl example.invalid
    git commit -m "fix token refresh"
    git commit -m "auth: fix the redirect"
    git commit -m "feat(auth): add password reset"
    git commit -m "Add a --token flag to the CLI"
    ssh-keygen -N "" -f key
    Access denied for user 'root' (using password: YES)
    git checkout 3f786850e387550fdab836ed7e6dc881de23001b
    git switch -c task-1234-add-a-rather-long-branch-name
    git clone git@example.invalid:org/repo.git
    git clone ssh://git@example.invalid:22/org/repo.git
    kubectl get secret db-credentials -o yaml
    kubectl delete pod 123e4567-e89b-12d3-a456-426614174000
    curl http://localhost:3000/@vite/client
    curl http://localhost:3000?email=a@example.invalid
    curl -H "Authorization: Bearer $TOKEN" example.invalid
    curl -u "$USER:$PASSWORD" example.invalid
    curl -u me:$PASSWORD example.invalid
    psql postgres://me:${PASSWORD}@db/shop
    echo "$TOKEN" | docker login --password-stdin
    tool --token $TOKEN --password "${password}"
    tool --token-file /run/token --no-password run
    TOKEN=$(cat ~/.token) make
    TOKEN= make test
    API_KEY=<your key> make
    token: ${{ secrets.GITHUB_TOKEN }}
    GOOGLE_APPLICATION_CREDENTIALS=/home/me/keys/app.json
    SSH_KEY=~/.ssh/id_ed25519 PWD=/srv OLDPWD=/srv SORT_KEY=name
    max_tokens=100 tokenizer=bert bypass=1 author=me
    grep -rn "password=" src "tests"
    grep -l -- "-----BEGIN" *.pem && make
    pytest tests/test_auth.py::test_token -k password
    cat src/auth/password.py:12
    src/main/java/com/example/shop2/billing/InvoiceRendererFactories
    def login(user: str, password: str) -> Token:
    token = get_token()
    password = os.environ["PASSWORD"]
    if token == expected:
    {"password": "", "token": null, "auth": {"kind": "none"}}
    --- PASS: TestLogin (0.00s)
    SyntaxError: unexpected token: else
    the password is hashed with bcrypt and the token is expired
    add bearer authentication and a password strength meter
    switch the token to oauth2
    fix authorization: admins cannot log in
    pip install scikit-learn sk-learn-with-a-rather-long-name
    TOKEN=`cat ~/.token` make
    the token is `GITHUB_TOKEN`, and the password is `$DB_PASSWORD`
    **Password:** required
    **Token:** see `docs/auth2.md`
    - `password`: the user's password, hashed with argon2id
    password: `hash_password()`
    the token is signed with RS256 and lasts 30min
    the password reset is broken since v2.4.1, see SHOP-1234
    the cache key is 3f786850e387550fdab836ed7e6dc881de23001b
    the secret is in `shop-db-credentials-v2`
    | User | Password | Role |⏎|---|---|---|
    | password | string | The user's password |
    | Setting | Default |⏎|---|---|⏎| `password` | required |⏎| `token` | none |
    | Model | Tokens |⏎|---|---|⏎| small | 128000 |
    if not password:⏎    return
    password:⏎  type: string
    secrets:⏎  - db_password
    Password:⏎Sorry, try again.
    echo $PASSWORD⏎make2 all
    das Passwort wird mit sha256 in auth_v2.py geprüft
    la contraseña es incorrecta
    密码用 argon2id 加密
    Пароль: не менее 8 символов
    cat token | sha256sum
    echo hello | grep login
    echo 'select 1' | psql auth
    su - postgres <<EOF⏎createdb shop⏎EOF
    echo y | gcloud auth login
    echo 'me:x:1000' | sudo tee -a /etc/passwd
    echo hello | env LANG=C sort
    gh secret set DEPLOY < key.txt
    gh auth login --with-token <<< "$TOKEN"
    prisma db execute --stdin <<< 'select 1'
    aws ssm put-parameter --name /shop/region --value eu-west-1
    kubectl create secret generic db --from-file=config=app.yaml -n shop2
    git add src/auth/token.py tests/test_token2.py
    journalctl -u nginx -p err
    sudo -u shop mkdir -p build2x
    twine upload -u __token__ -p "$PYPI_TOKEN" dist/*
    requests.get(url, auth=(user, password))
    fields = ("username", "password", "email")
"""
ORDINARY = [line.strip().replace("⏎", "\n") for line in ORDINARY.strip().splitlines()]


@pytest.mark.parametrize("around", ["§", "use §.", '"§"', "密钥是§吗", "a\\n§", "\x1b[1m§ b"])
def test_known_tokens_are_hidden_wherever_they_stand(around):
    for token in TOKENS:
        assert redact(around.replace("§", token + " ")) == around.replace("§", MARK + " ")


@pytest.mark.parametrize("place", PLACES)
def test_only_the_secret_is_hidden(place):
    assert redact(place.replace("§", "hunter2x")) == place.replace("§", MARK)


@pytest.mark.parametrize("password", ["hunter2x", "1234abcd", "Tr0ub4dor&3", "Blue_Fox-77!"])
@pytest.mark.parametrize("kind", LABELLED)
def test_a_labelled_secret_is_hidden(kind, password):
    places = LABELLED[kind]
    shown = [redact(place.replace("§", password).replace("¶", noise(24))) for place in places]
    assert shown == [place.replace("§", MARK).replace("¶", MARK) for place in places]


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("curl -H 'Cookie: §' host", "session=abc123; theme=dark"),
        ("PASSWORD=§ make", "a1&B2;c3|D4,e5)f"),
        ("PASSWORD='§' make", "it'\\''s two words"),
        ("PASSWORD='§' make", "$ecret"),
        ('{"password": "§"}', 'a\\"b c'),
        ("password=§", 'b"two words"'),
        ('password="§', "cut off before its quote"),
        ("db:\n  password: §\n  port: 1", "correct horse battery staple"),
        ("my password is § and it fails", "swordfish"),
        ("**Password:** §", "swordfish"),
        ("Password: `§`", "correct horse battery staple"),
        ("Password:\n§", "swordfish"),
        ("| Password | § |", "swordfish"),
        ("Пароль: §", "рыба-меч"),
        ("**Token:** § expires soon", noise(900)),
        ("echo § | gh secret set DEPLOY", noise(900)),
        ("Authorization: SSWS §", noise(30)),
        ("Authorization: Digest realm=a, response=§", noise(32)),
        ("amqp://me:§@host/queue", "p@ss:w0rd"),
        ("amqp://me:§@host/queue", "pa/ss+w0rd"),
        ("https://aws:§@host/simple", noise(1500)),
        ("https://§@host/a.git", noise(32)),
        ("https://host/file?sv=1&sig=§&se=2", noise(30) + "%3D"),
        ("https://hooks.slack.com/services/§", "T000/B000/" + noise(24)),
    ],
    ids=lambda text: text[:24],
)
def test_awkward_secrets_are_hidden_whole(place, secret):
    assert redact(place.replace("§", secret)) == place.replace("§", MARK)


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\n", "\n    "])
def test_a_private_key_is_hidden_whole_or_cut_off(line_break):
    key = KEY.replace("\n", line_break)
    assert redact(f"before\n{key}\nafter") == f"before\n{MARK}\nafter"
    assert redact(f"before\n{key[:500]}\nwhy is it bad?") == f"before\n{MARK}\nwhy is it bad?"
    for cut in range(40, len(key) - 40, 97):
        shown = redact(key[:cut]) + redact(key[cut:])
        assert not any(line[at : at + 8] in shown for line in KEY_LINES for at in (0, -9))


def test_short_text_is_not_cut():
    assert head("abc", 3) == tail("abc", 3) == "abc"


@pytest.mark.parametrize("length", [20, 100_000])
def test_a_cut_is_marked(length):
    text = "start" + " " * length + "finis"
    assert (head(text, 6), tail(text, 6)) == ("start…", "…finis")


def test_text_that_shrinks_does_not_bring_half_a_secret_into_view():
    for length in range(2060, 2140, 3):
        long = "TOKEN=" + "a" * length
        assert "hunt" not in head(f"{long} db://me:hunter2hunter2@host" + " x" * 99, 80)
        assert "ter2" not in tail("x " * 99 + f"--password 'a b hunter2' {long}", 80)


def test_the_tail_of_a_secret_longer_than_the_margin_is_hidden():
    assert tail(f"TOKEN={noise(5000)} rejected", 80) == f"…{MARK} rejected"
    assert KEY_LINES[-2][:8] not in tail(KEY, 200)


@pytest.mark.parametrize(
    "unit",
    [
        "token=",
        "token: a: ",
        "://a:",
        "eyJ",
        "-eyJaaaaaaaaa",
        "mysql ",
        "echo pass",
        KEY[:31],
        "A\n",
        "password:",
        "| password ",
        "密码 a b c d ",
        "password=`a",
        "login <<E ",
        'echo key \\" ',
        "auth=('a',",
    ],
)
def test_hostile_text_is_survived(unit):
    """Sized so that a quadratic pattern turns milliseconds into seconds."""
    assert redact(unit * (30_000 // len(unit)) + f"\n. {TOKENS[0]}").endswith(MARK)


fragments = st.sampled_from(
    [
        *(piece for place in PLACES for piece in place.split("§")),
        *(piece for places in LABELLED.values() for it in places for piece in it.split("§")),
        *TOKENS[:3],
        *(MARK, KEY[:31], KEY_LINES[0], "hunter2", "$TOKEN"),
        *" \n\"'\\=:;&@,",
    ]
)
mixtures = st.lists(fragments | st.text(max_size=4), max_size=10).map("".join)
passwords = st.text(string.ascii_letters + string.digits + "!#%*+-._~^", max_size=30).map(
    lambda middle: f"Zq7x{middle}Jv9w"
)
planted = st.sampled_from(TOKENS).map(lambda token: (token, token)) | st.builds(
    lambda place, password: (place.replace("§", password), password),
    st.sampled_from(PLACES + [it for kind in LABELLED.values() for it in kind if "§" in it]),
    passwords,
)
surroundings = st.lists(st.sampled_from(ORDINARY), max_size=3).map("\n".join)


def leaks(secret, shown):
    return secret[-4:] in shown or secret[len(secret) // 2 :][:6] in shown or "Zq7" in shown


@settings(max_examples=200)
@given(mixtures)
def test_redacting_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


@given(surroundings, planted, surroundings)
def test_a_planted_secret_never_survives(before, plant, after):
    text, secret = plant
    assert not leaks(secret, redact(f"{before}\n{text}\n{after}"))


@given(planted, st.integers(0, 120), st.sampled_from([0, 3000]))
def test_no_cut_shows_part_of_a_secret(plant, limit, padding):
    text, secret = plant
    for shown in head(text + "\n" * padding, limit), tail("\n" * padding + text, limit):
        assert len(shown) <= limit
        assert not leaks(secret, shown)


@given(st.text(min_size=1).map("x{}".format))
def test_redacted_json_is_still_json(password):
    document = json.dumps({"password": password, "port": 1})
    assert json.loads(redact(document)) == {"password": MARK, "port": 1}
