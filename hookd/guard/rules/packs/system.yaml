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
  - id: system.flush-firewall
    tier: confirm
    program: [iptables, ip6tables, nft, ufw, pfctl]
    matches: '(?:^| )(?:-F|--flush|flush ruleset|reset|disable)(?: |$)'
    reason: This drops the firewall's rules, which can expose the machine or lock everyone out.
    safer: Save the rules first, and delete only the one that you mean.
    examples:
      match: [iptables -F, ufw --force reset]
      no_match: [iptables -L]
  - id: system.remove-essential
    tier: confirm
    program: [apt, apt-get, dpkg, dnf, yum, rpm, pacman, apk, zypper]
    matches: '(?s)^(?=.*(?:^| )(?:remove|purge|erase|del|--purge|--remove|-[ePr]|-R\w*) )(?=.* (?:systemd|libc6|glibc|coreutils|bash|sudo|apt|dpkg|openssh-server|linux-image-?\*|\*)(?: |$))'
    unless_flags: -s|--simulate
    reason: The system cannot start, or cannot be reached, without this package.
    safer: Reinstall it instead.
    examples:
      match: [apt-get purge -y systemd]
      no_match: [apt-get remove nodejs, apt-get install sudo]
  - id: system.macos-account
    tier: confirm
    program: [dscl, sysadminctl, dseditgroup, fdesetup, pwpolicy]
    matches: '(?i)(?:^| )(?:-?delete|-deleteUser|-?passwd|-resetPasswordFor|-secureTokenOff|remove(?:recovery)?|-?disable(?:user)?|edit (?:.{0,80} )?-d|-?(?:create|change) /Users/\S+ (?:NFSHomeDirectory|UniqueID))(?: |$)'
    reason: This deletes an account or locks it out, or turns disk encryption off.
    safer: Let the user do it in System Settings.
    examples:
      match: [dscl . -delete /Users/pat, sysadminctl -deleteUser pat]
      no_match: [dscl . -list /Users, fdesetup status]
  - id: system.macos-reset
    tier: confirm
    program: [sfltool, tccutil, csrutil, spctl, nvram, profiles, defaults, xcrun]
    matches: '^(?:reset\w*(?: \w+)?$|clear\b|disable\b|--(?:master|global)-disable|-c$|remove -all|(?:-currentHost )?delete(?: \S+)?$|simctl (?:erase|delete) all)'
    reason: This erases settings, permissions or data that macOS keeps, and there is no copy.
    safer: Reset the one item that you mean, or export the settings first.
    examples:
      match: [sfltool resetbtm, tccutil reset All, defaults delete com.apple.finder, xcrun simctl erase all]
      no_match: [sfltool dumpbtm, tccutil reset Camera com.example.app, defaults delete com.apple.dock tilesize]
  - id: system.macos-protection
    tier: confirm
    program: [pfctl, socketfilterfw, csrutil, tmutil]
    matches: '^(?:-d$|--setglobalstate off|authenticated-root disable|disable\b|removedestination\b)'
    reason: This turns off the firewall, the system's protection or Time Machine's backups.
    safer: Let the user do it in System Settings.
    examples:
      match: [pfctl -d, tmutil disable, socketfilterfw --setglobalstate off]
      no_match: [pfctl -sr, tmutil localsnapshot]
  - id: system.macos-restart
    tier: confirm
    program: [launchctl, softwareupdate, osascript]
    matches: '^reboot\b|^bootout (?:system|(?:gui|user|login)/[^/ ]+)/?$|^(?:-\S+ )*(?:--restart|-[iar]*R[iar]*)(?: |$)|(?i:"(?:System Events|Finder)"\s+(?:to +|-e +)?(?:shut down|restart|log out)\b)'
    reason: This restarts the Mac or logs the user out, and ends everything unsaved.
    safer: Restart only the service that needs it.
    examples:
      match: [launchctl bootout gui/501, softwareupdate -ia --restart, osascript -e 'tell app "System Events" to shut down']
      no_match: [launchctl bootout gui/501/com.example.worker, softwareupdate --list]
  - id: system.brew-purge
    tier: confirm
    program: brew
    matches: '^(?:uninstall|remove|rm|reinstall) .*--zap|^bundle (?:.*--cleanup|cleanup (?:.* )?(?:--force|-f)\b)'
    reason: This deletes an app's own data, or every package that the Brewfile does not list.
    safer: Uninstall by name, without --zap.
    examples:
      match: [brew uninstall --zap docker, brew bundle cleanup --force]
      no_match: [brew uninstall node, brew bundle cleanup]
