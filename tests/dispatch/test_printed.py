import json

import pytest

from hookd.dispatch import printed
from hookd.events import Tool

NEW, OLD = (f"https://github.com/acme/shop/pull/{number}" for number in (12, 7))
MERGE = "https://git.acme.dev/web/shop/-/merge_requests/3"
HINT = "remote: Create a pull request:\nremote:   https://github.com/acme/shop/pull/new/12"
EXISTS = f'a pull request for branch "x" into branch "main" already exists:\n{OLD}'
DESCRIBED = {"url": "https://api.github.com/repos/acme/shop/pulls/12", "body": OLD, "html_url": NEW}


def ran(command, output):
    return Tool(name="Bash", host_name="Bash", command=command, response={"stdout": output})


@pytest.mark.parametrize(
    ("command", "output", "links"),
    [
        ("git push -u origin x && gh pr create --fill", f"{HINT}\n{NEW}\n", [NEW]),
        (f"gh pr create --body \"$(cat <<'EOF'\nAfter {OLD}\nEOF\n)\"", NEW, [NEW]),
        ("bash -lc 'GH_PAGER= /usr/bin/gh -R acme/shop pr create'", NEW, [NEW]),
        ("for b in x y; do gh pr create -H $b; done", f"{OLD}\n{NEW}", [OLD, NEW]),
        ("gh pr list --json url -q '.[].url'; gh pr create", f"{OLD}\n{NEW}", [NEW]),
        ("gh pr create; gh pr list --json url -q '.[].url'", f"{NEW}\n{OLD}", [NEW]),
        ("make test; gh pr create", "line\n" * 100_000 + NEW, [NEW]),
        ("glab mr create --fill --yes", f"!3 Fix (x)\n {MERGE}\n", [MERGE]),
        ("git push -o merge_request.create", f"remote:   {MERGE}   \n", [MERGE]),
        ("gh api repos/acme/shop/pulls -f head=x", json.dumps(DESCRIBED), [NEW]),
        ("gh api repos/acme/shop/pulls", json.dumps([DESCRIBED]), []),
        ("gh pr create || true", EXISTS, []),
        ("gh pr create || gh pr view --json url -q .url", f"{EXISTS}\n{OLD}", []),
        ("echo 'gh pr create'; gh pr view --json url -q .url", OLD, []),
        ("gh pr comment 7 --body 'pr create'", f"{OLD}#issuecomment-1", []),
        ("git push", f"{HINT}\nremote:   {MERGE}", []),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_link_counts_if_the_command_created_it(command, output, links):
    assert list(printed.pull_requests(ran(command, output))) == links


@pytest.mark.parametrize(
    ("name", "response", "links"),
    [
        ("mcp__github__create_pull_request", [{"text": json.dumps(DESCRIBED)}], [NEW]),
        ("mcp_github_create_pull_request", DESCRIBED, [NEW]),
        ("@gitlab/create_merge_request", f"Created {MERGE}.", [MERGE]),
        ("mcp__github__create_pull_request_review", DESCRIBED, []),
        ("mcp__github__get_pull_request", DESCRIBED, []),
    ],
)
def test_a_link_counts_if_the_tool_created_it(name, response, links):
    assert list(printed.pull_requests(Tool(name=name, host_name=name, response=response))) == links


@pytest.mark.parametrize(
    ("command", "subjects"),
    [
        ("docker exec dev git commit -m x", ["Fix [a] cart"]),
        ("ssh dev 'cd shop && git commit -m x'", ["Fix [a] cart"]),
        ("grep -A1 'git commit' build.log", []),
    ],
)
def test_a_commit_with_no_reflog_at_hand_is_read_from_the_output(command, subjects):
    output = "[main (root-commit) 1a2b3c4] Fix [a] cart\n 1 file changed"
    assert [each.subject for each in printed.commits(ran(command, output))] == subjects
