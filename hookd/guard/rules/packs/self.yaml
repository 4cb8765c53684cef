title: hookd itself
rules:
  - id: self.control
    tier: block
    program: hookctl
    subcommand: [stop|uninstall|approve|forget, journal forget, plugins new|import]
    unless_matches: '^approve(?: --json)?(?:\n|$)'
    reason: Only the user may switch hookd off, add a plugin, erase records or approve a command.
    safer: Ask the user to run it in their own terminal.
    examples:
      match:
        - hookctl stop
        - hookctl approve K7M2QX
        - hookctl journal forget --on today
        - hookctl plugins import --yes draft
      no_match:
        - hookctl status
        - hookctl approve
        - hookctl check 'hookctl stop'
        - hookctl plugins import --dry-run draft
  - id: self.allow
    tier: block
    program: hookctl
    subcommand: allow|pause|ui
    unless_matches: '^allow(?: --json)?(?:\n|$)'
    reason: Only the user may allow a command, pause the guard or open the screen that approves.
    safer: Ask the user to run it in their own terminal.
    examples:
      match: [hookctl allow --last --yes, hookctl allow --remove 1, hookctl pause 10m, hookctl ui]
      no_match: [hookctl allow, hookctl allow --json, hookctl resume]
  - id: self.keypress
    tier: confirm
    reason: A lone `y` typed into another terminal could approve something in `hookctl ui`.
    safer: Answer a program's question with `y` and Enter together, or give it its own --yes.
    examples:
      match: [tmux send-keys -t 2 y, screen -S work -X stuff y, xdotool key y]
      no_match: [tmux send-keys -t 2 y Enter, tmux send-keys -t dev 'yarn dev' Enter]
  - id: self.undo
    tier: confirm
    program: hookctl
    subcommand: undo|redo
    unless_flags: --dry-run|--help|-h
    reason: This puts the project's files back as they were, which is for the user to decide.
    safer: Show the plan first, with `hookctl undo --dry-run`.
    examples:
      match: [hookctl undo --yes, hookctl redo -y]
      no_match: [hookctl undo --dry-run, hookctl changes]
  - id: self.kill
    tier: block
    reason: This kills hookd, which guards this session.
    safer: Ask the user, or run `hookctl restart`.
    examples:
      match: [pkill -f hookd, kill $(pgrep hookd)]
      no_match: [pgrep hookd, pkill -f webhookd]
  - id: self.service
    tier: block
    program: [systemctl, launchctl]
    subcommand: stop|disable|mask|kill|edit|revert|freeze|unload|bootout|remove
    matches: '(?<![\w-])hookd(?![\w-])'
    reason: This switches off the service that runs hookd.
    safer: Ask the user to run it in their own terminal.
    examples:
      match: [systemctl --user disable --now hookd.socket, launchctl bootout gui/501/hookd]
      no_match: [systemctl --user status hookd]
  - id: self.uninstall
    tier: block
    reason: This uninstalls hookd.
    safer: Ask the user to run it in their own terminal.
    examples:
      match: [pip uninstall -y hookd, uv tool uninstall hookd]
      no_match: [pip show hookd]
  - id: self.uninstall-all
    tier: confirm
    reason: This uninstalls every tool, and hookd too if it was installed this way.
    safer: Uninstall the tools that you mean by name.
    examples:
      match: [pipx uninstall-all, uv tool uninstall --all]
      no_match: [pipx uninstall ruff, uv tool upgrade --all]
  - id: self.shim
    tier: block
    reason: Events sent by hand could pose as the user's approval.
    safer: Try a command with `hookctl check`.
    examples:
      match: [hookd-shim < event.json]
      no_match: [which hookd-shim]
  - id: self.forge-event
    tier: block
    reason: Events sent to hookd's socket could pose as the user's approval.
    safer: Use `hookctl status` or `hookctl check`.
    examples:
      match: [nc -U ~/.kiro/hookd/hookd.sock < event.json]
      no_match: [ls ~/.kiro/hookd/hookd.sock]
  - id: self.default-agent
    tier: block
    program: [kiro-cli, kiro, q]
    subcommand: agent|settings
    matches: '\bset-default\b|\b(?:delete|edit) (?:\S+ )?hookd\b|\bchat\.defaultAgent +(?:[^\s-]|--?d)|-d(?:elete)? chat\.defaultAgent'
    unless_matches: '(?:set-default|defaultAgent) +(?:--name[ =]|-n )?hookd$'
    reason: Kiro's other agents do not call hookd.
    safer: Ask the user to run it in their own terminal.
    examples:
      match: [kiro-cli agent set-default --name plain, kiro-cli settings chat.defaultAgent plain]
      no_match: [kiro-cli settings chat.defaultAgent, kiro-cli agent set-default --name hookd]
  - id: self.settings
    tier: block
    reason: Only the user may change hookd's settings.
    safer: Show the user the change that you suggest.
    examples:
      match: [sed -i s/true/false/ ~/.kiro/config/hooks.yaml]
      no_match: [cat ~/.kiro/config/hooks.yaml]
  - id: self.included
    tier: confirm
    reason: The user's settings include this file, so it holds rules for hookd.
    safer: Show the user the change that you suggest.
  - id: self.records
    tier: block
    reason: These are hookd's state, plugins, audit log, journal and backups.
    safer: Read them with hookctl. Draft a plugin elsewhere, and ask the user to run `hookctl plugins import FOLDER`.
    examples:
      match: [rm -rf ~/.kiro, ': > ~/.kiro/journal/work.jsonl']
      no_match: [rm ~/.kiro/context/telos/old.md]
  - id: self.registration
    tier: block
    reason: This file is what makes an agent call hookd.
    safer: Ask the user, or run `hookctl install` to repair it.
    examples:
      match: [rm ~/.kiro/hooks/hookd.json, mv ~/.kiro/agents /tmp]
      no_match: [rm ~/.kiro/agents/reviewer.json]
  - id: self.program
    tier: block
    reason: This replaces or removes hookd's own code.
    safer: Ask the user to upgrade or remove hookd.
    examples:
      match: [ln -sf /bin/true ~/.local/bin/hookd-shim]
      no_match: [rm ~/.local/bin/other]
  - id: self.other-agents
    tier: confirm
    reason: This file decides which hooks another agent runs.
    safer: Show the user the change that you suggest.
    examples:
      match: [rm ~/.claude/settings.json]
      no_match: [cat ~/.claude/settings.json]
  - id: self.project-settings
    tier: confirm
    reason: This file holds the project's own rules for hookd, or replaces hookd's agent here.
    safer: Show the user the change that you suggest.
    examples:
      match: [rm .kiro/config/hooks.yaml]
      no_match: [rm .kiro/steering/old.md]
