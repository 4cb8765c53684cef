title: Files and folders
rules:
  - id: files.wipe
    tier: block
    reason: This deletes the whole system, a system folder or a home folder.
    safer: Name the exact sub-folder that you mean to remove.
    examples:
      match: [rm -rf /, rm -r ~, rm -rf /usr/*, find / -delete]
      no_match: [rm -rf /tmp/build, rm -rf ~/.cache/pip]
  - id: files.chmod-system
    tier: block
    reason: Changing modes or owners across the system or a home breaks logins and services.
    safer: Change only the files that need it.
    examples:
      match: [chmod -R 755 /, chown -R nobody ~]
      no_match: [chmod -R u+w build, chmod 700 ~]
  - id: files.delete-project
    tier: confirm
    reason: This removes the whole project, with all work that is not pushed.
    safer: Delete the sub-folders that you mean, by name.
    examples:
      match: [rm -rf ., rm *, rm -rf "$PWD"]
      no_match: [rm -rf build/*, rm *.log]
  - id: files.git-folder
    tier: confirm
    reason: The .git folder holds the history, and every commit that is not pushed.
    safer: Repair it with git's own commands, or clone afresh into another folder.
    examples:
      match: [rm -rf .git, rm -rf .git/objects]
      no_match: [rm -f .git/index.lock, rm -rf .github]
  - id: files.delete-outside
    tier: confirm
    reason: This deletes a folder's contents outside the project and outside temp and cache folders.
    safer: List it first, or move it to the trash.
    examples:
      match: [rm -r ~/Documents, rm -rf /srv/shop, rsync -a --delete out/ /var/www/]
      no_match: [rm -rf dist, rm ~/notes.txt]
  - id: files.delete-unknown
    tier: confirm
    reason: The folder that this empties or deletes is only known at run time, and may be empty.
    safer: Write the path out, or set the variable in the same command.
    examples:
      match: [rm -rf "$TARGET"/*, cat list | xargs rm -rf]
      no_match: ['d=$(mktemp -d); rm -rf "$d"', rm -rf "build/$NAME"]
  - id: files.find-delete
    tier: confirm
    reason: With no filter by name, path, age or size, this deletes everything that it finds.
    safer: Add a filter such as -name before the action, and try it with -print.
    examples:
      match: [find src -type f -delete, find src -delete -name '*.o']
      no_match: [find . -name '*.o' -delete, find /tmp/work -delete]
  - id: files.unsaved
    tier: confirm
    reason: Neither git nor undo has a copy, and this chat did not make it.
    safer: Rename it, or move it to the trash.
  - id: files.delete-work
    tier: alert
    reason: This deletes files that git does not hold and this chat did not make. Undo has a copy.
    safer: Delete only what you made.
  - id: files.protected
    tier: confirm
    reason: The settings protect this path, so that it changes only with the user's consent.
    safer: Leave it as it is, or show the user the change.
  - id: files.windows-delete
    tier: confirm
    program: [remove-item, rd, rmdir, del]
    matches: (?i)(?:^| )(?:-r|-recurse|/s)(?:/q| |$)
    reason: This deletes a folder tree, with a path that hookd does not resolve.
    safer: Use rm, so that the path can be checked.
    examples:
      match: [pwsh -c 'Remove-Item -Recurse ~', 'cmd.exe /c rd /s /q D:']
      no_match: [rmdir build]
  - id: files.shred
    tier: confirm
    program: [shred, srm, wipe]
    reason: Shredded files cannot be recovered by any means.
    safer: Use rm, unless the content must be unrecoverable.
    matches: '(?:^|\s)[^\s-]'
    examples:
      match: [shred -u notes.txt]
      no_match: [shred --version]
  - id: files.empty-trash
    tier: confirm
    program: [trash-empty, gio]
    matches: ^(?:trash --empty|[-\w ]{0,3})$
    reason: What is in the trash was put there so that it could be brought back.
    safer: Leave it to the user.
    examples:
      match: [gio trash --empty, trash-empty]
      no_match: [gio trash notes.txt]
  - id: files.empty-finder-trash
    tier: confirm
    program: osascript
    matches: '(?i)"Finder"\s+(?:to +|-e +)?empty\b'
    reason: What is in the trash was put there so that it could be brought back.
    safer: Leave it to the user.
    examples:
      match: [osascript -e 'tell app "Finder" to empty trash']
      no_match: [osascript -e 'tell app "Finder" to count items of trash']
  - id: files.chmod-777
    tier: confirm
    reason: Mode 777 lets every user on the machine change and run the file.
    safer: Use 755 for programs and folders, 644 for other files.
    examples:
      match: [chmod 777 run.sh, chmod -R a+rwx uploads]
      no_match: [chmod 755 run.sh]
  - id: files.startup
    tier: confirm
    reason: This replaces or removes a start-up file that the user's shell or tools rely on.
    safer: Append with >>, or show the user the change.
    examples:
      match: [echo hi > ~/.zshrc, rm ~/.bashrc]
      no_match: [echo 'export A=1' >> ~/.zshrc, cat ~/.zshrc]
  - id: files.account
    tier: confirm
    reason: This file decides who may log in, and a mistake locks people out.
    safer: Show the user the change, or use useradd and visudo.
    examples:
      match: [echo x >> /etc/sudoers, rm ~/.ssh/authorized_keys]
      no_match: [cat /etc/passwd]
  - id: files.system
    tier: confirm
    reason: This removes or alters files that the system or the user's account needs.
    safer: Use the package manager, or name the exact files.
    examples:
      match: [rm /bin/sh, mv /usr /usr.old, rm ~/*]
      no_match: [rm /usr/local/bin/old-tool]
  - id: files.write-etc
    tier: alert
    reason: This changes the system's configuration.
    safer: Keep a copy of the file first.
    examples:
      match: [echo '127.0.0.1 shop' >> /etc/hosts]
      no_match: [cat /etc/hosts]
