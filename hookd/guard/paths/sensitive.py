"""Single files that matter: keys, credentials, start-up files, account files and devices."""

import re

from hookd.guard.arguments import names
from hookd.guard.globs import could_be, emptied_folder, is_glob, reaches_into
from hookd.support import credentials

STARTUP_FILES = names("""
    .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile
    .zlogin .zlogout .kshrc .cshrc .tcshrc .login .config/fish/config.fish .config/zsh/.zshrc
    .config/nushell/config.nu .gitconfig .bash_history .zsh_history
""")
_SYSTEM_STARTUP_FILES = names("""
    /etc/profile /etc/bashrc /etc/bash.bashrc /etc/zshrc /etc/zshenv /etc/zprofile /etc/zsh/zshrc
""")
ACCOUNT_FILES = names("""
    /etc/passwd /etc/shadow /etc/group /etc/gshadow /etc/sudoers /etc/sudoers.d /etc/master.passwd
    /etc/pam.d
""")
_TEST_DATA = re.compile(r"/(?:tests?|testdata|fixtures?|spec|examples?|site-packages)/")
# A key may have any name, so it is the other files that are listed.
_PUBLIC_SSH_FILE = re.compile(
    r".*\.(?:pub|md|conf|config|sh|log|sock)|(?:ssh_)?conf(?:ig)?(?:\..*)?|known_hosts.*|rc"
    r"|authorized_(?:keys|principals).*|allowed_signers.*|revoked_keys|(?i:readme|notes)(?:\.txt)?"
    r"|\.DS_Store|\.gitignore"
)
# A browser's, which log in whoever has them.
_COOKIES = re.compile(r"(?i)Library/(?:.*/)?cookies(?:\.sqlite|\.binarycookies)?")
_HARMLESS_DEVICE = re.compile(
    r"/dev/(?:null?|zero|full|u?random|std(?:in|out|err)|console|kmsg|log|tty.*|cu\..*"
    r"|(?:fd|pts|shm|tcp|udp|mqueue)(?:/.*)?)"
)

# Each function takes the path and, where it lies in a home, the rest of it below that home.


def is_secret(path: str, in_home: str | None) -> bool:
    """A private key or a credential store."""
    if in_home and in_home.startswith((".", "Library/")):
        if in_home.startswith(".ssh/"):
            return not _PUBLIC_SSH_FILE.fullmatch(in_home.removeprefix(".ssh/"))
        if (emptied_folder(in_home) or in_home) in credentials.FOLDERS:
            return True
        if _COOKIES.fullmatch(in_home):
            return True
        if any(reaches_into(in_home, each) for each in credentials.FILES):
            return True
    return bool(credentials.OF_THE_SYSTEM.fullmatch(path))


def is_named_like_a_key(path: str) -> bool:
    """`path` is best given from the project's root, since test keys are told by their folder."""
    return bool(credentials.KEY_NAME.fullmatch(path.rpartition("/")[2])) and not _TEST_DATA.search(
        path
    )


def is_dotenv(path: str) -> bool:
    return bool(credentials.DOTENV_NAME.fullmatch(path.rpartition("/")[2]))


def is_known_by_pattern(path: str) -> bool:
    is_key = is_named_like_a_key(path) or credentials.OF_THE_SYSTEM.fullmatch(path)
    return bool(is_key) or is_dotenv(path) or path.endswith(".tfstate")


def is_startup_file(path: str, in_home: str | None) -> bool:
    if in_home and is_glob(in_home):
        return any(could_be(in_home, each) for each in STARTUP_FILES)
    is_of_ssh = in_home in (".ssh/config", ".ssh/rc")
    return in_home in STARTUP_FILES or is_of_ssh or path in _SYSTEM_STARTUP_FILES


def is_account_file(path: str, in_home: str | None) -> bool:
    """A file that decides who may log in."""
    if in_home:
        return in_home.startswith(".ssh/authorized_keys")
    return path.startswith("/etc/") and any(reaches_into(path, each) for each in ACCOUNT_FILES)


def is_device(path: str) -> bool:
    return path.startswith("/dev/") and not _HARMLESS_DEVICE.fullmatch(path)
