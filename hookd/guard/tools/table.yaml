# What tools' arguments are. The first entry that fits decides; `shapes.py` reads all other tools.
# Names and keys are in snake case here, however a server spells them. A name may have its server's
# before it. `table.py` explains the fields.

# Searches
- tool: [grep, grep_search, search_file_content, search_within_files, search_for_pattern, start_search]
  searches: [path, file_path, dir_path, relative_path, paths]
  among: [glob, include, include_pattern, file_pattern, paths_include_glob]

# File systems
- tool: [read_file, read_text_file, read_media_file, read_multiple_files, get_file_text_by_path,
    browser_file_upload, read_code]
  reads: [path, paths, file_path, relative_path, path_in_project]
- tool: [write_file, create_text_file, create_new_file, replace_file_text_by_path]
  writes: [path, file_path, relative_path, path_in_project]
- tool: [edit_file, edit_block, modify_file, replace_text_in_file, replace_content, replace_regex,
    replace_symbol_body, replace_lines, delete_lines, insert_at_line, 'insert_*_symbol',
    semantic_rename, edit_code]
  edits: [path, file_path, relative_path, path_in_project]
- tool: code  # Kiro's. A rewrite counts as an edit unless it says that it is a dry run.
  built_in: true
  when: {operation: 'pattern_rewrite|rename_symbol|format|apply_code_action', dry_run: 'false|none'}
  edits: [file_path, path]
- tool: code
  built_in: true
  when: {operation: 'pattern_search|get_document_symbols|lookup_symbols|pattern_rewrite'}
  searches: [file_path, path]
- tool: [move_file, rename_file, smart_relocate]
  runs: mv -- {source|source_path|old_path|from} {destination|destination_path|new_path|to}
- tool: copy_file
  runs: cp -r -- {source|source_path|from} {destination|destination_path|to}
- tool: [browser_take_screenshot, browser_pdf_save]
  writes: filename

# Shells
- tool: [start_process, write_to_terminal, execute_terminal_command, execute_shell_command]
  command: command
- tool: [send_command, send_keys]
  command: [command, keys]
- tool: [interact_with_process, write_bash]
  command: input
  sql: input
- tool: [pods_exec, exec_in_pod, container_exec, deploy_one_off_dyno, run_container, create_container]
  command: [command, args]
  remote: true

# Databases
- tool: pg_psql
  runs: psql -c {command} -f {file}
- tool: [explain_sql_statement, explain_query]
  when: {analyze: 'true'}
  sql: sql
- tool: prepare_database_migration  # It runs on a temporary branch.
- tool: [delete_many, update_many]
  runs: mongosh --eval db.c.deleteMany\({filter}\)
- tool: rename_collection
  when: {drop_target: 'true'}
  deletes_much: true
- tool: ['mongo*_drop_index']  # Unlike a search engine's, it holds no data of its own.
- tool: ['*redis_command', '*redis_commands']
  runs: redis-cli {commands|command}
- tool: drop_object
  deletes_much: true
- tool: create_object
  when: {mode: replace}
  deletes_much: true
- tool: [delete_by_query, reset_from_parent, migrate_reset]
  deletes_much: true
- tool: general_api_request
  runs: curl -X {method} elasticsearch/{path}
- tool: ['*database_set_data']
  when: {path: /}
  deletes_much: true

# Git and code hosts
- tool: git_reset
  runs: git -C {path|repo_path} reset --{mode} {target|ref}
- tool: git_checkout
  when: {force: 'true'}
  runs: git -C {path|repo_path} checkout -f
- tool: git_clean
  runs: git -C {path|repo_path} clean -f {dry_run?-n} {directories?-d} {ignored?-x}
- tool: git_push
  runs: git -C {path|repo_path} push {force?-f} {force_with_lease?--force-with-lease} {delete?-d}
- tool: [execute_graphql, graphql]
  runs: gh api graphql -f query={query}

# Clouds and clusters
- tool: call_aws
  command: cli_command
- tool: run_gcloud_command
  runs: gcloud {args}
- tool: extension_az
  runs: az {*command}
- tool: [execute_terraform_command, execute_terragrunt_command]
  runs: terraform {*command}
- tool: create_run
  when: {run_type: is_destroy}
  runs: terraform destroy
- tool: kubectl_generic
  runs: kubectl {*command} {*sub_command} {*resource_type} {*name} {args}
- tool: [kubectl_delete, resources_delete]
  runs: kubectl delete {resource_type|kind} {name} {all_namespaces?-A}
- tool: manage_k8s_resource
  runs: kubectl {operation} {kind} {name}
- tool: node_management
  runs: kubectl {operation} {node_name}
- tool: [helm_uninstall, uninstall_helm_chart]
  runs: helm uninstall {name}
