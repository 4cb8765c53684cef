"""Payloads as Kiro's three engines send them."""

import json

ENGINES = ("v1", "v2", "v3")
NATIVE_PROMPT = "hooks: {security_validator: {native_prompt: true}}"
_AGENT_NAMES = {
    "SessionStart": "agentSpawn",
    "UserPromptSubmit": "userPromptSubmit",
    "PreToolUse": "preToolUse",
    "PostToolUse": "postToolUse",
    "Stop": "stop",
}


def event(name, engine="v3", session="chat-1", **keys):
    identity = {} if engine == "v1" else {"session_id": session}
    return {"hook_event_name": name if engine == "v3" else _AGENT_NAMES[name], **identity, **keys}


def start(engine="v3", **keys):
    return event("SessionStart", engine, **keys)


def prompt(text, engine="v3", **keys):
    return event("UserPromptSubmit", engine, prompt=text, **keys)


def stop(engine="v3", **keys):
    return event("Stop", engine, **keys)


def end(**keys):
    return event("SessionEnd", reason="shutdown", **keys)


def tool(name, arguments, engine="v3", **keys):
    return event("PreToolUse", engine, tool_name=name, tool_input=arguments, **keys)


def shell(command, engine="v3", **keys):
    unset = {"description": None, "cwd": None, "timeout": None} if engine == "v3" else {}
    name = "shell" if engine == "v2" else "execute_bash"
    return tool(name, {"command": command, **unset}, engine, **keys)


def write(path, engine="v3", **keys):
    name, arguments = {
        "v1": ("fs_write", {"command": "create", "file_text": "new"}),
        "v2": ("write", {"command": "create", "content": "new"}),
        "v3": ("fs_write", {"text": "new"}),
    }[engine]
    return tool(name, {"path": str(path), **arguments}, engine, **keys)


def after(before, response):
    name = before["hook_event_name"].replace("pre", "post").replace("Pre", "Post")
    return before | {"hook_event_name": name, "tool_response": response}


def ran(command, status=0, output="", engine="v3", **keys):
    streams = {"stdout": "", "stderr": output}
    response = {
        "v1": {"success": True, "result": [{"exit_status": str(status), **streams}]},
        "v2": {"items": [{"Json": {"exit_status": f"exit status: {status}", **streams}}]},
        "v3": f"Output:\n{output}\n\nExit Code: {status}",
    }[engine]
    return after(shell(command, engine, **keys), response)


def decision(done):
    """What a finished shim means on Kiro. A refusal that offers a code is an ask."""
    if done.returncode == 2:
        return "ask" if "`approve " in done.stderr else "block"
    if not done.stdout:
        return "allow"
    return json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"]
