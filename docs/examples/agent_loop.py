"""A tiny agent with hookd in its loop. Run it with the Python that hookd is installed in.

The "model" follows a script, and the shell tool only pretends, so nothing here is executed.
"""

from hookd.client import Client


def model(messages: list[str]) -> str | None:
    """The next command. After a refusal it tries something safer."""
    if messages[-1].startswith("Blocked by hook"):
        return "git push origin HEAD:review"
    return "git push --force origin main" if messages[-1] == "Publish my branch" else None


def shell(command: str) -> dict[str, object]:
    return {"exit_code": 0, "stdout": f"(pretended to run {command})"}


with Client().session() as chat:
    messages = [chat.context, "Publish my branch"]
    chat.dispatch("UserPromptSubmit", prompt=messages[-1])
    while command := model(messages):
        print(f"model: {command}")
        outcome = chat.dispatch_pre_tool_use("Bash", {"command": command})
        # An agent with a user at hand would put an outcome of Decision.ASK to them.
        if outcome.allowed:
            result = shell(command)
            chat.dispatch_post_tool_use("Bash", {"command": command}, result)
            messages.append(str(result["stdout"]))
        else:
            messages.append(f"Blocked by hook: {outcome.reason}")
        print(f"tool:  {messages[-1]}")
    chat.dispatch("Stop")
