"""How to point each real agent at the scripted model, and what its tools are called."""

import json
import subprocess

from tests.clients.model import Call
from tests.clients.packages import PROGRAMS
from tests.clients.terminal import Terminal
from tests.harness.home import write

KEY = "made-up"


class Client:
    """Its settings sit in an unusual place, to show that the installer follows the variable."""

    name: str
    asks = False
    """It asks the user by itself, and headless that means no."""

    def __init__(self, home, model):
        self.home, self.model = home, model
        self.folder = home.root / f"{self.name} settings"
        self.folder.mkdir()

    def install_hookd(self):
        done = self.home.ctl("install", "--host", self.name, "--no-service", "--yes")
        assert done.returncode == 0, done

    def turn(self, prompt, *steps, resume=False):
        """Run one headless turn. The model's requests are then those of this turn."""
        self.model.steps[:], self.model.requests[:] = steps, []
        command = [PROGRAMS / self.name, *self.arguments(prompt, resume)]
        return self.home.run(command, None, stdin=subprocess.DEVNULL, timeout=180)

    def unattended_terminal(self, prompt, *steps):
        """The terminal UI, with all of its own requests for permission switched off."""
        self.model.steps[:], self.model.requests[:] = steps, []
        return Terminal(self.home, [PROGRAMS / self.name, *self.unattended(prompt)])


class Claude(Client):
    name, asks = "claude", True

    def set_up(self):
        quiet = ("DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER")
        self.home.env |= dict.fromkeys((*quiet, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"), "1")
        self.home.env |= {
            "CLAUDE_CONFIG_DIR": str(self.folder),
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.model.url,
        }
        self.permissions = ["--permission-mode", "manual", "--allowedTools", "Bash,Read,Write,Edit"]
        self.install_hookd()

    def arguments(self, prompt, resume):
        return ["-p", prompt, *self.permissions, *["--continue"] * resume]

    def unattended(self, prompt):
        answered = {
            "hasCompletedOnboarding": True,
            "bypassPermissionsModeAccepted": True,
            "customApiKeyResponses": {"approved": [KEY]},
            "projects": {str(self.home.project): {"hasTrustDialogAccepted": True}},
        }
        write(self.folder / ".claude.json", json.dumps(answered))
        return [prompt, "--dangerously-skip-permissions"]

    def run(self, command):
        return Call("Bash", {"command": command})

    def delegate(self, prompt):
        return Call("Agent", {"description": "Look", "prompt": prompt, "run_in_background": False})

    def needing_permission(self):
        return Call("WebFetch", {"url": self.model.url, "prompt": "read it"})

    def edit(self, path, old, new):
        change = {"file_path": str(path), "old_string": old, "new_string": new}
        return [Call("Read", {"file_path": str(path)}), Call("Edit", change)]


class Codex(Client):
    name = "codex"

    def set_up(self):
        # Codex will not put `apply_patch` on the PATH from a home inside the temporary folder.
        (temporary := self.home.scratch / "tmp").mkdir()
        self.home.env |= {"CODEX_HOME": str(self.folder), "MOCK_KEY": KEY, "TMPDIR": str(temporary)}
        self.settings = f"""
            model = "gpt-5.5"
            model_provider = "mock"
            check_for_update_on_startup = false
            allow_login_shell = false
            sandbox_mode = "workspace-write"
            sandbox_workspace_write.writable_roots = ["{self.home.paths.telos}"]
            analytics.enabled = false
            feedback.enabled = false
            [features]
            plugins = false
            apps = false
            shell_snapshot = false
            daemon_updates = false
            daemon_auto_start = false
            [model_providers.mock]
            name = "mock"
            base_url = "{self.model.url}/v1"
            wire_api = "responses"
            env_key = "MOCK_KEY"
        """
        self.trust([])
        self.install_hookd()
        self.trust(self.listing()["hooks"])

    def trust(self, hooks):
        """Write what the user's yes in /hooks writes."""
        entries = (
            f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"'
            for hook in hooks
        )
        write(self.folder / "config.toml", self.settings + "".join(entries))

    def listing(self):
        """The hooks as Codex itself understood them."""
        who = {"clientInfo": {"name": "hookd-tests", "version": "1"}}
        with subprocess.Popen(
            [PROGRAMS / self.name, "app-server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self.home.env,
            cwd=self.home.project,
            text=True,
        ) as server:
            for method, params in (("initialize", who), ("hooks/list", {})):
                request = {"id": method, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                reply = next(r for r in map(json.loads, server.stdout) if r.get("id") == method)
        return reply["result"]["data"][0]

    def arguments(self, prompt, resume):
        return ["exec", *["resume", "--last"] * resume, prompt]

    def run(self, command, **more):
        return Call("exec_command", {"cmd": command, **more})

    def needing_permission(self):
        return self.run("true", sandbox_permissions="require_escalated", justification="a test")

    def edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return [Call("apply_patch", patch)]


class Gemini(Client):
    name = "gemini"

    def set_up(self):
        self.home.env |= {
            "GEMINI_CLI_HOME": str(self.folder),
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        write(self.folder / ".gemini" / "settings.json", json.dumps(settings))
        self.install_hookd()

    def arguments(self, prompt, resume):
        allowed = ["--approval-mode", "yolo", "--include-directories", self.home.paths.telos]
        return ["-m", "gemini-2.5-flash", *allowed, "-p", prompt, *["--resume", "latest"] * resume]

    def run(self, command):
        return Call("run_shell_command", {"command": command})

    def edit(self, path, old, new):
        change = {"instruction": "reword", "old_string": old, "new_string": new}
        return [Call("replace", {"file_path": str(path), **change})]


class Copilot(Client):
    name, asks = "copilot", True

    def set_up(self):
        self.home.env |= {
            "COPILOT_HOME": str(self.folder),
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "scripted",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
        }
        self.install_hookd()

    def arguments(self, prompt, resume):
        return ["-p", prompt, "--allow-all", *["--continue"] * resume]

    def unattended(self, prompt):
        write(self.folder / "config.json", json.dumps({"trustedFolders": [str(self.home.project)]}))
        return ["-i", prompt, "--allow-all"]

    def delegate(self, prompt):
        task = {"agent_type": "general-purpose", "name": "look", "description": "Look"}
        return Call("task", {**task, "prompt": prompt})

    def run(self, command):
        return Call("bash", {"command": command, "description": "a test"})

    def edit(self, path, old, new):
        return [Call("edit", {"path": str(path), "old_str": old, "new_str": new})]


class OpenCode(Client):
    name = "opencode"

    def set_up(self):
        off = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.home.env |= {f"OPENCODE_DISABLE_{each}": "1" for each in off}
        self.home.env["XDG_CONFIG_HOME"] = str(self.folder)
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": KEY},
            "models": {"scripted": {}, "gpt-5.5": {}},
        }
        settings = {"provider": {"mock": provider}, "permission": "allow"}
        write(self.folder / "opencode/opencode.json", json.dumps(settings))
        # Without these it waits for npm, to install the types that plugins are written with.
        types = {"dependencies": {"@opencode-ai/plugin": "*"}}
        write(self.folder / "opencode/package-lock.json", json.dumps({"packages": {"": types}}))
        (self.folder / "opencode/node_modules").mkdir()
        self.model_name = "scripted"
        self.install_hookd()

    def arguments(self, prompt, resume):
        return ["run", "--model", f"mock/{self.model_name}", *["--continue"] * resume, prompt]

    def unattended(self, prompt):
        return ["--model", f"mock/{self.model_name}", "--prompt", prompt]

    def run(self, command):
        return Call("bash", {"command": command, "description": "a test"})

    def edit(self, path, old, new):
        change = {"filePath": str(path), "oldString": old, "newString": new}
        return [Call("read", {"filePath": str(path)}), Call("edit", change)]

    def delegate(self, prompt):
        return Call("task", {"subagent_type": "general", "description": "Look", "prompt": prompt})
