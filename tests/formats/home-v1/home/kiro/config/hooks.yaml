hooks:
  load_context: {steering: false}
  security_validator:
    audit_retention: 0
    include: team.yaml
    protect: [migrations/]
    allow:
      rules:
        - rule: team.ship
          command: ship staging
          project: ~/app
  telos_auto_update: {backup_retention: 0}
  work_capture: {retention: 0}
  undo: {retention: 0, max_file_bytes: 3000000, min_free_bytes: 0}
