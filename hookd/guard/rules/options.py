"""What programs' options mean, where a rule would misread them without knowing."""

import os

from hookd.guard.arguments import Arguments, names


def _by_program(table: dict[str, str]) -> dict[str, list[str]]:
    return {name: options.split() for key, options in table.items() for name in key.split()}


GIT_VALUED = names("-C -c --git-dir --work-tree --namespace --config-env")
_GIT_VALUED_AFTER = {
    "checkout": names("-b -B --orphan --conflict"),
    "switch": names("-c -C --create --force-create --orphan --conflict"),
    "restore": names("-s --source --conflict"),
    "branch": names("-u --set-upstream-to --sort --format"),
    "clean": names("-e --exclude"),
    "push": names("-o --push-option --repo --receive-pack --exec"),
    "stash": names("-m --message"),
    "worktree": names("-b -B --reason"),
}
# Only options that take a value with every subcommand. Any other is read both ways.
_VALUED = _by_program(
    {
        "kubectl oc k": """-n --namespace --context --cluster --user --kubeconfig -s --server --as
        -l --selector -o --output --field-selector""",
        "helm": "-n --namespace --kube-context --kubeconfig",
        "docker podman nerdctl finch docker-compose podman-compose": """-H --host --context
        --config --project-name --project-directory --profile --env-file --name""",
        "aws awslocal": "--profile --region --output --query --endpoint-url",
        "gcloud": "--project --account --configuration --region --zone --format --filter --name",
        "az": "-n --name -g --resource-group --subscription --query -o --output",
        "gh glab": "-R --repo",
        "heroku fly flyctl": "-a --app",
        "pulumi": "-s --stack -C --cwd",
        "mysqladmin mariadb-admin": "-u --user -h --host -P --port",
        "systemctl": "-H --host -M --machine -p --property -t --type",
        "crontab": "-u",
    }
)
# Besides `--dry-run`, which means the same everywhere.
_DRY_RUNS = _by_program(
    {
        "mke2fs": "-n",
        "newfs": "-N",
        "sfdisk": "-n --no-act",
        "sgdisk": "-P --pretend",
        "pvcreate": "-t --test",
        "mc": "--fake",
        "nft": "-c --check",
        "apt apt-get dpkg": "--no-act --just-print",
        "dnf yum": "--assumeno",
        "rpm": "--test",
        "pacman hg": "--print",
        "shutdown": "-k",
        "reboot poweroff halt": "-w --wtmp-only",
        "make": "-n --just-print --recon -q --question",
    }
)
# To `mkfs.fat`, `-n` gives a name.
_DRY_RUNS_BY_FILE_SYSTEM = {"ext2": "-n", "ext3": "-n", "ext4": "-n", "xfs": "-N", "ntfs": "-n"}
_NAMES_ITS_FOLDER = _by_program(
    {
        "git": "-C --git-dir",
        "make gmake": "-C --directory",
        "npm pnpm yarn bun": "-C --prefix --dir --cwd",
        "terraform tofu": "-chdir",
        "pulumi": "-C --cwd",
        "docker docker-compose": "--project-directory",
    }
)


def folder_option(program: str, words: list[str]) -> str:
    """The folder that an option tells the program to work in, if one does."""
    if not (options := _NAMES_ITS_FOLDER.get(program)):
        return ""
    is_git = program == "git"  # After a subcommand, its `-C` means other things.
    if " -" not in " ".join(["", *(words[:1] if is_git else words)]):
        return ""
    arguments = Arguments(words, GIT_VALUED if is_git else options, in_order=is_git)
    return os.path.join("", *arguments.values(*options))


def git_arguments(action: str, words: list[str]) -> Arguments:
    """Those that follow a subcommand."""
    return Arguments(words, _GIT_VALUED_AFTER.get(action, ()))


def arguments_of(program: str, words: list[str]) -> Arguments:
    if program != "git":
        return Arguments(words, _VALUED.get(program, ()))
    action = "".join(Arguments(words, GIT_VALUED, in_order=True).operands[:1])
    arguments = Arguments(words, GIT_VALUED.union(_GIT_VALUED_AFTER.get(action, ())))
    arguments.maybe_values.clear()  # All that matter are listed.
    return arguments


def is_dry_run(program: str, spelling: str, words: list[str]) -> bool:
    """Whether the program's own option for it is given. `spelling` is its name as written."""
    if program == "mkfs":
        kind = spelling.rpartition("mkfs.")[2] if "mkfs." in spelling else ""
        arguments = Arguments(words, names("-t --type -L"))
        return arguments.has(_DRY_RUNS_BY_FILE_SYSTEM.get(kind or arguments.value("-t"), ""))
    return not set(_DRY_RUNS.get(program, ())).isdisjoint(words)
