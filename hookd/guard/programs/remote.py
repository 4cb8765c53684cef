"""Commands run on another machine or in a container."""

import re

from hookd.guard.arguments import Arguments, names
from hookd.guard.effects import Access
from hookd.guard.globs import normal
from hookd.guard.invocation import Handlers, Invocation
from hookd.guard.marks import EVERY
from hookd.guard.naming import name_of
from hookd.guard.programs.leaks import check_sent
from hookd.guard.programs.shells import run_stdin, run_words

_SSH_VALUED = names("-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w")
_DOCKER_VALUED = names("""
    -H --host --context -c --config -l --log-level -f --file -p --project-name --profile
    --env-file --project-directory
""")
_EXEC_VALUED = names("-e --env --env-file -u --user -w --workdir --index --detach-keys")
_RUN_VALUED = _EXEC_VALUED | names("""
    -v --volume --mount -p --publish --name --network --net --entrypoint --platform -l --label -m
    --memory --cpus --gpus -h --hostname --add-host --cap-add --cap-drop --device --restart --pull
    --shm-size --tmpfs --ulimit --security-opt --volumes-from --link --pid --ipc --dns --runtime
""")
_KUBECTL_VALUED = names("-n --namespace -c --container --context --kubeconfig")
_COMMAND_OPTIONS = ("-c", "-C", "--command")
_RUN_BY_SSH = r"(?is)(?:proxy|local|knownhosts)command[ =]+(.*)"
_VOLUMES = "/var/lib/docker/volumes"
_MAX_MOUNTS = 32


def _ssh(cmd: Invocation) -> str:
    # Options may follow the host too.
    arguments = Arguments(cmd.args, _SSH_VALUED, in_order=True)
    words = Arguments(arguments.operands[1:], _SSH_VALUED, in_order=True).operands
    for option in arguments.values("-o"):
        if found := re.match(_RUN_BY_SSH, option):
            cmd.reading("").run_script(found[1])
    check_sent(cmd, arguments.operands[:1], [cmd.stdin])
    cmd = cmd.remotely("~")
    return run_words(cmd, words) if words else run_stdin(cmd)


def _docker(cmd: Invocation) -> str | None:
    words = Arguments(cmd.args, _DOCKER_VALUED, in_order=True).operands
    if words[:1] in (["compose"], ["container"]):
        words = Arguments(words[1:], _DOCKER_VALUED, in_order=True).operands
    if words[:1] in (["ps"], ["ls"]) and not Arguments(words).has("-f", "--filter"):
        return f"{EVERY}\n"
    if words[:1] not in (["exec"], ["run"]):
        return None
    valued = _EXEC_VALUED if words[0] == "exec" else _RUN_VALUED
    arguments = Arguments(words[1:], valued, in_order=True)
    mounts = _bind_mounts(cmd, arguments)
    cmd = cmd.remotely(arguments.value("-w", "--workdir"))
    cmd.scope.mounts = mounts
    command = arguments.values("--entrypoint") + arguments.operands[1:]
    if words[0] == "run" and command and not arguments.has("--entrypoint"):
        # The image may itself be a tool, as in `docker run hashicorp/terraform destroy`.
        image = name_of(arguments.operands[0].partition(":")[0])
        if cmd.inspection.rulebook.ships_rules_for(image):
            cmd.run([image, *command])
    return cmd.run(command[1:] if command[:1] == ["--"] else command)


def _bind_mounts(cmd: Invocation, arguments: Arguments) -> tuple[tuple[str, str], ...]:
    pairs = [each.split(":")[:2] for each in arguments.values("-v", "--volume") if ":" in each]
    for mount in arguments.values("--mount"):
        fields = dict(field.partition("=")[::2] for field in mount.split(","))
        source = fields.get("source") or fields.get("src", "")
        pairs.append([source, fields.get("target") or fields.get("dst", "")])
    mounts = [
        (normal(inside), cmd.path(outside) if outside[:1] in "/.~" else f"{_VOLUMES}/{outside}")
        for outside, inside in pairs[:_MAX_MOUNTS]
        if outside and inside.startswith("/")
    ]
    return tuple(sorted(mounts, reverse=True))


def _kubectl(cmd: Invocation) -> str | None:
    arguments = Arguments(cmd.args, _KUBECTL_VALUED)
    if not {"exec", "run", "debug", "rsh"}.intersection(arguments.operands[:2]):
        return None
    if arguments.after_dashes:
        return cmd.remotely().run(arguments.after_dashes)
    return cmd.remotely().run_wrapped(cmd.args[1:])


def run_on_platform(cmd: Invocation) -> str | None:
    """`heroku run`, `vagrant ssh -c`, `gcloud compute ssh --command` and the like."""
    arguments = Arguments(cmd.args, _COMMAND_OPTIONS)
    verb = next((word for word in arguments.operands[:3] if word in ("ssh", "run", "exec")), None)
    if verb is None or (cmd.program, verb) == ("gcloud", "run"):
        return None
    is_local = verb == "run" and cmd.program in ("railway", "doppler", "op")
    cmd = cmd.elsewhere() if is_local else cmd.remotely("~" if verb == "ssh" else "")
    words = cmd.args[cmd.args.index(verb) + 1 :]
    for script in arguments.values(*_COMMAND_OPTIONS) + arguments.operands[-1:]:
        if " " in script:
            cmd.run_script(script)
    return cmd.run_wrapped(words)


def run_on_aws(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args, ("--command", "--parameters"))
    listed = arguments.value("--parameters").partition("commands")[2]
    scripts = re.findall(r'"((?>[^"\\]|\\.)++)"', listed.lstrip('"')) or [listed.strip("=[]")]
    for script in filter(None, (*arguments.values("--command"), *scripts)):
        cmd.remotely("~").run_script(script)


def _adb(cmd: Invocation) -> None:
    if "shell" in cmd.args:
        run_words(cmd.remotely("/"), cmd.args[cmd.args.index("shell") + 1 :])


def _ansible(cmd: Invocation) -> None:
    arguments = Arguments(cmd.args, names("-a --args -m --module-name"))
    module = arguments.value("-m", "--module-name").rpartition(".")[2]
    if module in ("", "shell", "command", "raw"):
        cmd.remotely("~").run_script(arguments.value("-a", "--args"))
    elif module == "file":
        fields = dict(each.partition("=")[::2] for each in arguments.value("-a", "--args").split())
        if fields.get("state") == "absent":
            path = fields.get("path") or fields.get("dest", "")
            cmd.remotely("~").touch(Access.DELETE_TREE, [path])


HANDLERS: Handlers = {
    "ssh autossh mosh": _ssh,
    "docker podman nerdctl finch docker-compose podman-compose": _docker,
    "kubectl oc k": _kubectl,
    "railway vagrant multipass lxc incus doppler op": run_on_platform,
    "adb": _adb,
    "ansible": _ansible,
}
