# Settings for hookd. Saving this file applies it; `hookctl config` shows what is in force.
# The values here are the defaults. Put regular expressions and globs in 'single quotes'.

hooks:
  # Gives each new chat your TELOS notes. See what it sends: hookctl context
  load_context:
    enabled: true
    # telos_path: ~/.kiro/context/telos/
    # max_bytes: 64000
    # include: ['TRAUMAS.md']    # opt in to what is left out by default
    # exclude: ['archive/*']
    # rank: ['STATUS.md']        # these come first

  # Stops destructive commands. Try it: hookctl check 'git push --force'
  security_validator:
    enabled: true
    strict_mode: false           # true also blocks whatever could not be inspected
    # protect: ['migrations/']   # ask before these paths change
    # include: ~/team/policy.yaml
    patterns:                    # your own regular expressions
      blocked: []
      confirm: []
      alert: []

  # Keeps every version of your TELOS files. See them: hookctl telos log
  telos_auto_update:
    enabled: true
    backup_retention: 30         # days; each file's newest five versions always stay

  update_tab_title:
    enabled: true
    # strategy: summary          # or project, template, plugin

  # Keeps a work journal. Read it: hookctl journal
  work_capture:
    enabled: true
    # retention: 365             # days
    # recap: false               # true tells a new chat where you left off

# The terminal rings, or raises its own notification, when a chat waits or finishes.
# notify: true

# Your own hooks. Larger ones go in a plugin: hookctl plugins new NAME
# plugins:
#   hooks:
#     - {event: Stop, command: notify-send 'The agent is done', async: true}

# Chats in these folders get no context and leave no journal. The guard stays on.
# private_folders: [~/clients]
