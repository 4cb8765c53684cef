"""Where keys and credentials lie. The guard asks before they are read, and undo copies none."""

import re

# Below a home. A folder stands for all that it holds.
_WITHOUT_SPACES = """
    .aws/credentials .aws/sso/cache .aws/cli/cache .azure/accessTokens.json
    .azure/msal_token_cache.json .azure/msal_token_cache.bin .config/gcloud/credentials.db
    .config/gcloud/access_tokens.db .config/gcloud/application_default_credentials.json
    .config/gcloud/legacy_credentials .kube/config .docker/config.json .netrc .pgpass .my.cnf
    .git-credentials .config/git/credentials .config/gh/hosts.yml .config/glab-cli/config.yml
    .config/hub .npmrc .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml
    .vault-token .terraform.d/credentials.tfrc.json .s3cfg .boto .config/rclone/rclone.conf
    .config/doctl/config.yaml .config/sops/age .config/op .gnupg/private-keys-v1.d
    .gnupg/secring.gpg .password-store .local/share/keyrings Library/Keychains
    .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json
    .cache/huggingface/token .local/share/kiro-cli/data.sqlite3 .config/containers/auth.json
    .dockercfg .config/helm/registry/config.json .config/pypoetry/auth.toml
    Library/Preferences/pypoetry/auth.toml Library/Preferences/helm/registry/config.json
    Library/Preferences/netlify/config.json Library/Preferences/.wrangler/config
    Library/Preferences/pnpm/rc
"""
_IN_APPLICATION_SUPPORT = """
    kiro-cli/data.sqlite3 amazon-q/data.sqlite3 pypoetry/auth.toml sops/age doctl/config.yaml
    com.vercel.cli/auth.json glab-cli/config.yml
"""
FILES = [
    *_WITHOUT_SPACES.split(),
    *(f"Library/Application Support/{each}" for each in _IN_APPLICATION_SUPPORT.split()),
]
FOLDERS = ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".config/gcloud", ".config/gh"
OF_THE_SYSTEM = re.compile(
    r"/etc/(?:g?shadow-?|master\.passwd|ssh/ssh_host_\w+_key|ssl/private(?:/.*)?)"
    r"|/Library/Keychains(?:/.*)?|(?:/var)?/run/(?:user/\d+/containers|containers/\d+)/auth\.json"
    r"|(?:/var)?/run/secrets/(?:kubernetes\.io|eks\.amazonaws\.com|azure)(?!.*/(?:namespace|ca\.crt)$).*"
    r"|/etc/kubernetes/(?:[\w-]+\.conf|pki/.*\.key)|/etc/rancher/\w+/\w+\.yaml"
    r"|/etc/kcpassword|/var/db/dslocal/.*"
)
KEY_NAME = re.compile(
    r"id_(?:rsa|dsa|ecdsa|ed25519)[\w*-]*|.*\.(?:p12|pfx|ppk|jks|keystore)"
    r"|(?:.*[._-])?(?:private|priv|server|client|tls|ssl|ca|master|secret)\.key"
    r"|(?:.*[._-])?(?:key|privkey|private)\.pem"
    r"|service[-_]?account[\w-]*\.json|\.netrc|\.pgpass|\.git-credentials"
    r"|Login Data|logins\.json|key4\.db|(?i:AuthKey_\w+\.p8)"
)
DOTENV_NAME = re.compile(r"\.env(?:\*|\.(?!example|sample|template|dist|defaults|schema)[\w.*-]+)?")
