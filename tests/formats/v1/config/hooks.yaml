# Every setting that this version has.
hooks:
  load_context:
    enabled: true
    telos_path: ~/.kiro/context/telos/
    max_bytes: 32000
    steering: false
    include: [TRAUMAS.md]
    exclude: ['archive/*']
    rank: [STATUS.md]
  security_validator:
    enabled: true
    strict_mode: true
    patterns: {blocked: ['^touch marker'], confirm: [deploy], alert: [staging]}
    rules:
      - id: team.publish
        tier: confirm
        reason: This publishes a package.
        safer: Use --dry-run.
        program: npm
        subcommand: publish
        flags: [--access]
        unless_flags: [--dry-run]
        matches: public
        unless_matches: beta
        examples: {match: [npm publish --access public], no_match: [npm test]}
    tiers: {git.push-force: block}
    allow: {commands: [git stash drop], paths: [~/scratch]}
    always_use_codes: true
    audit_retention: 0
  telos_auto_update: {enabled: true, backup_retention: 0, backup_path: backups/telos}
  update_tab_title: {enabled: true, strategy: template, template: '{project}', markers: false}
  work_capture:
    enabled: true
    format: jsonl
    destination: journal
    markdown_path: ~/vault
    retention: 0
    rotate_bytes: 1000
    recap: true
plugins:
  enabled: true
  disabled: [old]
  hooks:
    - event: PreToolUse
      name: example
      matcher: Bash
      tool_match: '*'
      match_pattern: never
      if: Bash(git *)
      command: 'true'
      args: []
      timeout: 5
      on_failure: block
      async: false
private_folders: [~/clients]
idle_minutes: 60
log_path: hookd/hookd.log
