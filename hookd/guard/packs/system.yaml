title: The machine
rules:
  - id: system.crontab-remove
    tier: confirm
    program: crontab
    flags: -r
    reason: This deletes all of a user's scheduled jobs, and there is no copy.
    safer: Save them with `crontab -l`, and install an edited copy.
    examples:
      match: [crontab -r]
      no_match: [crontab -l]
  - id: system.delete-account
    tier: confirm
    program: [userdel, deluser, groupdel, delgroup]
    reason: This deletes an account, and may take its home folder with it.
    safer: Lock the account with `usermod -L`.
    examples:
      match: [userdel -r pat]
      no_match: [userdel --help]
  - id: system.power
    tier: confirm
    program: [shutdown, reboot, poweroff, halt]
    unless_flags: -c|--show
    reason: This stops the machine, and everything unsaved on it.
    safer: Restart only the service that needs it.
    examples:
      match: [shutdown -h now, reboot]
      no_match: [shutdown -c]
  - id: system.power-target
    tier: confirm
    program: [systemctl, init, telinit]
    subcommand: poweroff|reboot|halt|kexec|rescue|emergency|0|6
    reason: This stops the machine, and everything unsaved on it.
    safer: Restart only the service that needs it.
    examples:
      match: [systemctl reboot]
      no_match: [systemctl restart nginx]
  - id: system.kill-all
    tier: confirm
    reason: This signals every process of the user, or the first process of the system.
    safer: Kill the process that you mean by its id.
    examples:
      match: [kill -9 -1]
      no_match: [kill -1 4242, kill -9 4242]
