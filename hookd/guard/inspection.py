"""The state of judging one tool call."""

import re
from functools import partial

from msgspec.structs import replace

from hookd.config.security import Rule
from hookd.events import Tier, Tool
from hookd.guard.disk import EmptyDisk
from hookd.guard.effects import WHOLE_TREE, Access, Effect
from hookd.guard.effort import Effort
from hookd.guard.findings import Findings
from hookd.guard.globs import covers, is_glob, normal
from hookd.guard.marks import SOME, UNKNOWN, UNTRACKED
from hookd.guard.ordinary import OrdinaryScripts
from hookd.guard.paths.access import PathPolicy
from hookd.guard.paths.protected import CHANGES, PROTECTED
from hookd.guard.remedies import FindRemedy, Remedies
from hookd.guard.rules.allowance import Allowance
from hookd.guard.rules.project import Rulebooks
from hookd.guard.rules.rulebook import Rulebook
from hookd.guard.scope import Scope, expand_tilde
from hookd.guard.stakes import NO_HIT, Files, Search, Stake
from hookd.guard.trail import Git, Trail, fixed_part
from hookd.paths import is_within

UNSAVED = "files.unsaved"
_SAVED = "files.delete-work"
_ACTS_ON_THE_LINK = (Access.DELETE, Access.DELETE_TREE, Access.MOVE)
_DESTROYS = (Access.DELETE, Access.DELETE_TREE, Access.WRITE)
_STREAMS = ("/dev/std", "/dev/tty", "/dev/fd/")
_DELETES_ALL = ("files.delete-project", "files.find-delete")
_WEIGHED = ("files.delete-outside", "files.find-delete")
# A glob that ends in any other suffix matches no key.
_MAY_MATCH_A_KEY = re.compile(r"(?:\.(?:key|pem|json|p12|pfx|ppk|jks|keystore)|[*?\]][^./]*)$")
_MAX_STAKES = 200


class Inspection:
    def __init__(
        self,
        tool: Tool,
        cwd: str,
        rulebooks: Rulebooks,
        allowance: Allowance,
        policy: PathPolicy,
        quota: int | None = None,
    ) -> None:
        self.rulebooks = rulebooks
        self.allowance = allowance
        self.policy = policy
        self.places, self.disk = policy.places, policy.disk
        self.findings = Findings(rulebooks.own, allowance)
        self.effort = Effort(quota)
        if rulebooks.own.is_slow:
            self.effort.take_time()
        self.trail = Trail()
        self.remedies = Remedies(tool, cwd, policy, self.trail, self.findings.commands)
        self.git_aliases: dict[str, str] = {}
        self.searches: dict[str, Search] = {}
        """While a `find` acts on what it picks: by the paths that stand for that."""
        self.files_followed = self.secrets_read = 0
        self._ordinary = OrdinaryScripts(policy, self.effort)
        self._judged: set[tuple[object, ...]] = set()

    @property
    def rulebook(self) -> Rulebook:
        return self.findings.rulebook

    def report(
        self,
        rule: Rule | str,
        subject: str,
        scope: Scope,
        lifted: Tier,
        stake: Stake | None = None,
        on: FindRemedy | None = None,
        stands: bool = False,
    ) -> None:
        """With a `stake`, a weighing may lower the rule. Without `on`, it is on the whole call."""
        on = on or partial(self.remedies.call, found=subject if scope.script else "")
        rule_id, findings = rule if isinstance(rule, str) else rule.id, self.findings
        if scope.script and self._ordinary.excuses(rule_id, subject, scope):
            return
        if not (stake and self._has_room_for_stakes()):
            findings.report(rule, subject, on, lifted, scope.script, stands)
            return
        findings.fired.add(rule_id)
        if (hit := findings.hit(rule, subject, lifted, scope.script, on, stands)).tier:
            is_certain = stake.is_certain and not self.rulebook.has_set_tier(hit.rule)
            findings.stakes.append(replace(stake, hit=hit, is_certain=is_certain))

    def skip(self, why: str, scope: Scope) -> None:
        """For what is only known at run time, which every established script has."""
        if not (scope.script and self._ordinary.includes(scope.script)):
            self.findings.skip(why)

    def resolve(self, spelling: str, folder: str, scope: Scope) -> str:
        # A quoted tilde is still meant as the home, unless something here really has that name.
        if spelling.startswith("~") and not self.disk.exists(f"{folder}/~"):
            spelling = expand_tilde(spelling, scope)
        elif spelling[1:3] in (":/", ":\\"):  # A Windows drive, as WSL mounts it.
            spelling = f"/mnt/{spelling[0].lower()}" + spelling[2:].replace("\\", "/")
        return normal(spelling if spelling.startswith(("/", UNKNOWN)) else f"{folder}/{spelling}")

    def resolve_all(self, spelling: str, scope: Scope) -> tuple[str, ...]:
        """What `spelling` names from each folder that the shell may be in."""
        if len(scope.folders) == 1:
            return (self.resolve(spelling, scope.folders[0], scope),)
        return tuple({self.resolve(spelling, each, scope): None for each in scope.folders})

    def touch(
        self,
        access: Access,
        spelling: str,
        scope: Scope,
        lifted: Tier = Tier.PASS,
        spared: str = "",
    ) -> None:
        """Judges an access to a path, both as written and where its links lead."""
        if spelling in ("", "-", "/dev/null"):
            return
        self.effort.spend(1)
        if lifted is Tier.BLOCK and not spelling.startswith(("/", "~")):
            lifted = Tier.CONFIRM  # The user allowed these words, not every folder they may run in.
        follow_last = access not in _ACTS_ON_THE_LINK or spelling.endswith(("/", "/."))
        for named in self.resolve_all(spelling, scope):
            self.secrets_read += access is Access.READ and self.policy.holds_secrets(named)
            if (path := scope.on_host(named)) is None:
                self._judge_remotely(access, named, scope, lifted, spared)
                continue
            is_certain = access in _DESTROYS and self._is_certain(path)
            key = access, path, follow_last, lifted, spared, scope.script, is_certain
            if key in self._judged and path not in self.searches:
                continue
            self._judged.add(key)
            self.effort.spend((12 if is_glob(path) else 2) + len(path) // 32)
            broken = self._judge(access, path, scope, lifted, spared)
            for each in (path, *self._matches(access, path)):
                if (real := self._real(each, follow_last=follow_last)) != each:
                    self._judge(access, real, scope, lifted, spared)
                elif each != path:
                    for rule_id in set(self.policy.broken_rules(access, each)) - {*broken, spared}:
                        self._report_on_path(rule_id, Effect(access, each), scope, lifted)
        # `link/..` is the folder above where the link leads.
        before, up, after = spelling.partition("/../")
        if up and before.strip("./") and not scope.is_remote:
            start = self.resolve(before, scope.folder, scope)
            if (real := self._real(start, follow_last=True)) != start:
                self._judge(access, normal(real + up + after), scope, lifted, spared)

    def check_protected(self, access: Access, path: str, scope: Scope, lifted: Tier) -> None:
        for protection in self.rulebook.joined(self.rulebooks.at([path])).protections:
            for each in protection.touched(access, path, self.places, self.disk, self.effort):
                # Allowing a change to some of a folder's files must not allow it to the folder.
                is_picked = fixed_part(path) != path and not self.disk.exists(path)
                on = partial(self.remedies.picked, path=path, scope=scope) if is_picked else None
                self._report_on_path(PROTECTED, Effect(access, each), scope, lifted, on=on)

    def note(self, access: Access, spelling: str, scope: Scope) -> None:
        """Adds an effect that no rule on paths judges."""
        for path in filter(None, map(scope.on_host, self.resolve_all(spelling, scope))):
            self.effort.spend(1 + len(path) // 32)
            self.findings.effects[Effect(access, path)] = None
            if (real := self._real(path, follow_last=True)) != path:
                self.findings.effects[Effect(access, real)] = None

    def write(self, spelling: str, text: str, scope: Scope, *, append: bool = False) -> None:
        """Keeps the text that goes to a file."""
        if spelling != "/dev/null":
            path = self.resolve(spelling, scope.folder, scope)
            self.effort.spend(len(self.disk.texts.get(path, "")) // 4096)
            self.disk.write(path, text, append=append)

    def _matches(self, access: Access, path: str) -> list[str]:
        """The files that a glob stands for."""
        if not (is_glob(path) and self.rulebook.weighs_losses) or UNKNOWN in path or SOME in path:
            return []
        if access is Access.READ and not _MAY_MATCH_A_KEY.search(path):
            return []
        found = self.disk.matches(path, self.effort.take_time)
        self.effort.spend(2 * len(found))
        return found

    def _real(self, path: str, *, follow_last: bool) -> str:
        """Where `path` really leads. Links above the project or the home are not looked at."""
        if not path.startswith("/") or path.startswith(("/dev/", "/proc/")):
            return path
        for link, target in self.disk.links.items():
            if path.startswith(f"{link}/") or (follow_last and path == link):
                return normal(target + path[len(link) :])
        trusted = self.places.project if self.places.in_project(path) else self.places.home
        folder = path if follow_last else path.rpartition("/")[0]
        # Looking for a link is far cheaper than resolving the path, and there rarely is one.
        while folder and not is_within(trusted, folder):
            if self.disk.is_link(folder):
                real = self.disk.real_path(folder) + path[len(folder) :]
                if is_within(real, real_trusted := self.disk.real_path(trusted)):
                    real = trusted + real[len(real_trusted) :]
                return normal(real)
            folder = folder.rpartition("/")[0]
        return path

    def _judge(
        self, access: Access, path: str, scope: Scope, lifted: Tier, spared: str
    ) -> list[str]:
        """Returns the rules that it breaks."""
        if untracked := UNTRACKED in path:
            path = path.replace(UNTRACKED, "")
        if path.startswith(_STREAMS):
            return []
        self.findings.effects[Effect(access, path)] = None
        if self.policy.usual(path) != path:  # TELOS backups know their folder by one spelling.
            anchored = self.policy.own.spellings.anchored(path, self.disk)
            self.findings.effects[Effect(access, anchored)] = None
        broken = [each for each in self.policy.broken_rules(access, path) if each != spared]
        is_tidying = (
            scope.script and broken == ["files.find-delete"] and self.places.in_project(path)
        )
        if is_tidying and self._ordinary.includes(scope.script):
            broken = []  # It is then no more than `rm -r` of that folder.
        stands = not untracked and self.policy.may_reach_own_files(access, path)
        for each in broken:
            rule_id = "git.clean" if untracked and each in _DELETES_ALL else each
            stake = self._stake(access, path) if rule_id in _WEIGHED else None
            self._report_on_path(rule_id, Effect(access, path), scope, lifted, stake, stands=stands)
        if access in CHANGES:
            self.check_protected(access, path, scope, lifted)
        if access in _DESTROYS and spared != UNSAVED and not set(_WEIGHED).intersection(broken):
            for each in self.trail.now_at(path):
                self._stake_what_passes(access, each, scope, lifted, stands)
        if access is not Access.READ:
            self.trail.add(access, path)
        return broken

    def _report_on_path(
        self,
        rule_id: str,
        effect: Effect,
        scope: Scope,
        lifted: Tier,
        stake: Stake | None = None,
        on: FindRemedy | None = None,
        stands: bool = False,
    ) -> None:
        access, path = effect
        on = on or partial(self.remedies.path, access=access, path=path, scope=scope)
        with self.findings.under(self.rulebook.joined(self.rulebooks.at([path]))):
            lifted = max(lifted, self.allowance.of_path(path))
            self.report(rule_id, path, scope, lifted, stake, on, stands)

    def _stake(self, access: Access, path: str) -> Stake:
        is_certain = self._is_certain(path) and self.policy.is_in_sight(fixed_part(path))
        return Stake(self._files(access, path), is_certain=is_certain)

    def _stake_what_passes(
        self, access: Access, path: str, scope: Scope, lifted: Tier, stands: bool
    ) -> None:
        may_be_there = self.disk.exists(path) or not path.isascii() or is_glob(path)
        may_be_there = may_be_there or self.disk.is_hidden(path)
        if not (may_be_there and self.policy.may_hold_work(path) and self._has_room_for_stakes()):
            return
        findings, lifted = self.findings, max(lifted, self.allowance.of_path(path))
        on = partial(self.remedies.path, access=access, path=path, scope=scope)
        with findings.under(self.rulebook.joined(self.rulebooks.at([path]))):
            if_unsaved, if_saved = (
                findings.hit(rule, path, lifted, scope.script, on, stands)
                for rule in (UNSAVED, _SAVED)
            )
        if_saved = NO_HIT if access is Access.WRITE else if_saved
        if if_unsaved.tier or if_saved.tier:
            target = self._files(access, path)
            findings.stakes.append(Stake(target, if_unsaved=if_unsaved, if_saved=if_saved))

    def _files(self, access: Access, path: str) -> Files:
        return Files(access, path, self.searches.get(path))

    def _has_room_for_stakes(self) -> bool:
        return self.rulebook.weighs_losses and len(self.findings.stakes) < _MAX_STAKES

    def _is_certain(self, path: str) -> bool:
        trail = self.trail
        return not (self.findings.guessed or Git.MOVED_HEAD in trail.git or trail.has_changed(path))

    def _judge_remotely(
        self, access: Access, path: str, scope: Scope, lifted: Tier, spared: str
    ) -> None:
        """By its name alone. It is no effect, since nothing here changes."""
        self.effort.spend(2 + len(path) // 32)
        for inside, _ in scope.mounts if access in WHOLE_TREE else ():
            if covers(path, inside):
                self.touch(access, f"{inside}/*", scope, lifted, spared)
        policy = PathPolicy(EmptyDisk(), self.places, self.policy.own)
        for rule_id in policy.broken_remotely(access, path.replace(UNTRACKED, "")):
            if rule_id != spared:
                there = re.sub(rf"^{re.escape(self.places.home)}(?=/|$)", "~", path)
                self.report(rule_id, there, scope, max(lifted, self.allowance.of_path(path)))
