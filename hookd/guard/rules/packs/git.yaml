title: Git
rules:
  - id: git.reset-hard
    tier: confirm
    program: git
    subcommand: reset
    flags: --hard|--merge
    reason: A hard reset discards uncommitted changes for good.
    safer: Run `git stash` first, or use `git reset --keep`.
    examples:
      match: [git reset --hard HEAD~1, git -C ../shop reset --hard]
      no_match: [git reset --soft HEAD~1, git reset HEAD app.py]
  - id: git.checkout-files
    tier: confirm
    reason: Checking out over files discards their uncommitted changes for good.
    safer: Run `git stash push -- FILE`, which keeps a copy.
    examples:
      match: [git checkout ., git checkout -- app.py, git checkout HEAD~1 src]
      no_match: [git checkout main, git checkout -b fix origin/main, git checkout v1.2.3]
  - id: git.restore
    tier: confirm
    program: git
    subcommand: restore
    unless_flags: -S|--staged
    reason: Restoring files discards their uncommitted changes for good.
    safer: Run `git stash push -- FILE`, which keeps a copy.
    examples:
      match: [git restore app.py]
      no_match: [git restore --staged app.py]
  - id: git.restore-worktree
    tier: confirm
    program: git
    subcommand: restore
    flags: [-W|--worktree, -S|--staged]
    reason: Restoring files discards their uncommitted changes for good.
    safer: Leave out --worktree to unstage only.
    examples:
      match: [git restore --staged --worktree .]
      no_match: [git restore -S .]
  - id: git.force-switch
    tier: confirm
    program: git
    subcommand: [checkout|switch|checkout-index, submodule deinit|update, worktree remove]
    flags: -f|--force|--discard-changes
    reason: Forcing this discards uncommitted changes for good.
    safer: Commit or stash first, then run it without force.
    examples:
      match: [git switch --discard-changes main, git checkout -f, git worktree remove -f ../fix]
      no_match: [git switch main, git worktree remove ../fix]
  - id: git.read-tree
    tier: confirm
    program: git
    subcommand: read-tree
    flags: [--reset, -u]
    reason: This is a hard reset by another name.
    safer: Run `git stash` first.
    examples:
      match: [git read-tree --reset -u HEAD]
      no_match: [git read-tree HEAD]
  - id: git.clean
    tier: confirm
    program: git
    subcommand: clean
    unless_flags: -n
    reason: This deletes untracked files, of which git has no copy.
    safer: See the list with `git clean -n`, or use `git stash -u`.
    examples:
      match: [git clean -fdx]
      no_match: [git clean -nd, git clean --dry-run -f]
  - id: git.stash-drop
    tier: confirm
    program: git
    subcommand: stash drop|clear
    unless_flags: -m|--message
    reason: A dropped stash is hard to get back.
    safer: Leave it, or keep it with `git stash branch NAME`.
    examples:
      match: [git stash drop, git stash clear]
      no_match: [git stash pop]
  - id: git.branch-delete
    tier: confirm
    program: git
    subcommand: branch
    matches: '(?s)(?:^| )-[a-z]*D|^(?=.*(?:^| )(?:-[a-z]*d|--del))(?=.*(?:^| )(?:-[a-z]*f|--forc))'
    reason: This deletes a branch even if its commits are nowhere else.
    safer: Use `git branch -d`, which refuses unmerged work.
    examples:
      match: [git branch -D fix, git branch --force --delete fix]
      no_match: [git branch -d fix-f, git branch -M main]
  - id: git.branch-reset
    tier: confirm
    reason: This moves a branch off its commits, even if they are nowhere else.
    safer: Make a branch with a new name, or keep the old one with `git branch NAME-old NAME`.
    examples:
      match: [git checkout -B main HEAD~5, git branch -f main HEAD^]
      no_match: [git checkout -B new-branch, git branch main-old main]
  - id: git.push-force
    tier: confirm
    program: git
    subcommand: push
    flags: -f|--force|--mirror
    unless_flags: -n
    reason: A forced push overwrites commits that others may have pushed.
    safer: Use --force-with-lease, or push to a new branch.
    examples:
      match: [git push -f origin main, git push --mirror]
      no_match: [git push -u origin main, git push --force-with-lease]
  - id: git.push-refspec
    tier: confirm
    program: git
    subcommand: push ** +?*|:?*
    unless_flags: -n
    reason: A refspec that starts with + forces the push, and one that starts with a colon deletes.
    safer: Use --force-with-lease, or push to a new branch.
    examples:
      match: [git push origin +main, 'git push origin :old']
      no_match: ['git push origin HEAD:main']
  - id: git.push-delete
    tier: confirm
    program: git
    subcommand: push
    flags: -d|--delete|--prune
    unless_flags: -n
    reason: This deletes branches or tags for everyone.
    safer: Check that they are merged, and let the user delete them.
    examples:
      match: [git push origin --delete release]
      no_match: [git fetch --prune]
  - id: git.push-lease
    tier: alert
    program: git
    subcommand: push
    flags: --force-with-lease
    unless_flags: --force
    reason: This rewrites a remote branch, though only if nobody else has pushed to it.
    safer: Push to a new branch if others use this one.
    examples:
      match: [git push --force-with-lease origin fix]
      no_match: [git push origin fix, git push --force]
  - id: git.expire
    tier: confirm
    program: git
    subcommand: [reflog expire|delete|drop, prune]
    unless_flags: -n
    reason: This removes what git needs to recover lost commits.
    safer: Leave it; git expires old entries by itself.
    examples:
      match: [git reflog expire --expire=now --all, git prune]
      no_match: [git reflog, git remote prune origin]
  - id: git.gc-now
    tier: confirm
    program: git
    subcommand: gc
    matches: --prune=(?:now|all)
    reason: This removes what git needs to recover lost commits.
    safer: Run `git gc`, which keeps two weeks.
    examples:
      match: [git gc --prune=now]
      no_match: [git gc]
  - id: git.rewrite-history
    tier: confirm
    program: git
    subcommand: filter-branch|filter-repo
    unless_flags: --analyze|--version
    reason: This rewrites every commit of the repository.
    safer: Do it in a fresh clone.
    examples:
      match: [git filter-repo --path secrets --invert-paths]
      no_match: [git filter-repo --analyze]
  - id: git.rewrite-tool
    tier: confirm
    program: [bfg, java]
    matches: (?:^|bfg[\w.-]{0,20}\.jar )(?:--delete-f|--strip-b|--replace-text)
    reason: This rewrites every commit of the repository.
    safer: Do it in a fresh clone.
    examples:
      match: [bfg --delete-files id_rsa, java -jar bfg.jar --strip-blobs-bigger-than 1M]
      no_match: [java -jar shop.jar --delete-files old]
  - id: git.force-sync
    tier: confirm
    program: gh
    subcommand: [repo sync, pr checkout]
    flags: -f|--force
    reason: This is a hard reset of the branch to its remote.
    safer: Run it without force.
    examples:
      match: [gh repo sync --force]
      no_match: [gh repo sync]
  - id: git.delete-ref
    tier: confirm
    program: git
    subcommand: update-ref
    flags: -d|--delete
    reason: This deletes a ref and its log, with no check for unmerged work.
    safer: Use `git branch -d`.
    examples:
      match: [git update-ref -d refs/heads/fix]
      no_match: [git update-ref refs/heads/fix HEAD]
  - id: git.other-systems
    tier: confirm
    program: [hg, svn, jj]
    matches: '^(?:revert|purge|strip|abandon|restore)\b|^(?:update|up|checkout)\b.* (?:-C|--clean)\b|^(?:delete|rm) .*://'
    reason: This discards work in Mercurial, Subversion or Jujutsu.
    safer: Shelve or commit the changes first.
    examples:
      match: [hg update --clean, svn revert -R .]
      no_match: [hg status]
  - id: git.print-credential
    tier: confirm
    program: git
    subcommand: [credential fill, credential-osxkeychain|credential-store|credential-manager get]
    reason: This prints a stored password or token, which would then be in the chat.
    safer: Run the git command that needs it.
    examples:
      match: [echo host=github.com | git credential-osxkeychain get, git credential fill]
      no_match: [git config credential.helper osxkeychain]
