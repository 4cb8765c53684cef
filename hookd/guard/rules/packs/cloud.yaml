title: Clouds
rules:
  - id: cloud.aws-delete
    tier: confirm
    program: [aws, awslocal]
    subcommand:
      - '* delete|delete-*|batch-delete-*|admin-delete-*|terminate-*|deregister-*|purge-*'
      - '* remove-account-from-organization|schedule-key-deletion|disable-key|close-account|leave-organization|release-address'
      - s3 rb
    unless_matches: (?:^| )help$|\bdelete-(?:message|tags|item)\b|--generate-cli-skeleton
    reason: This deletes a cloud resource, and usually its data.
    safer: Describe it first, and take a snapshot.
    examples:
      match: [aws ec2 terminate-instances --instance-ids i-1, aws --profile prod s3 rb s3://shop]
      no_match: [aws ec2 describe-instances, aws rds delete-db-instance help, aws s3 ls delete-me]
  - id: cloud.mirror-bucket
    tier: confirm
    program: [aws, awslocal, gsutil, gcloud, s3cmd, s5cmd, mc, azcopy, b2]
    subcommand: [s3|storage sync|rsync, sync|rsync|mirror]
    matches: '(?:^| )(?:--delete\S*|--remove|-[a-z]?d[a-z]?)(?: |=|$)'
    unless_flags: -n
    reason: This deletes whatever the destination has and the source lacks.
    safer: Try it as a dry run, and turn versioning on.
    examples:
      match: [aws s3 sync . s3://shop --delete, gsutil rsync -d -r . gs://shop]
      no_match: [aws s3 sync . s3://shop, gsutil rsync -r . gs://shop]
  - id: cloud.empty-bucket
    tier: confirm
    program: [aws, awslocal, az, gsutil, gcloud, s3cmd, s5cmd, mc, azcopy, b2]
    subcommand: [s3|storage rm|mv|remove, rm|del|remove]
    matches: '(?:^| )(?:--recursive|-[a-z]?[rR][a-z]?)(?: |=|$)|\*'
    reason: This deletes objects from a bucket in bulk.
    safer: List them first, and turn versioning on.
    examples:
      match: [aws s3 rm s3://shop --recursive, gsutil -m rm -r gs://shop]
      no_match: [aws s3 rm s3://shop/one.txt]
  - id: cloud.delete-bucket
    tier: confirm
    program: [gsutil, s3cmd, s5cmd, mc, rclone, bq, b2]
    subcommand: [rb|purge|delete|delete-bucket|cleanup, bucket delete]
    reason: This deletes a bucket, or all that it holds.
    safer: List it first, and keep a copy.
    examples:
      match: [gsutil rb gs://shop, 'rclone purge remote:shop']
      no_match: ['rclone ls remote:shop']
  - id: cloud.rclone-sync
    tier: confirm
    program: rclone
    subcommand: sync
    unless_flags: -n
    reason: A sync deletes whatever the destination has and the source lacks.
    safer: Use `rclone copy`.
    examples:
      match: ['rclone sync . remote:shop']
      no_match: ['rclone copy . remote:shop']
  - id: cloud.bigquery-remove
    tier: confirm
    program: bq
    subcommand: rm|truncate
    reason: This deletes a dataset or a table.
    safer: Copy it with `bq cp` first.
    examples:
      match: [bq rm -r -f shop]
      no_match: [bq ls shop]
  - id: cloud.delete
    tier: confirm
    program: [gcloud, az, doctl, hcloud, linode-cli, oci, ibmcloud, scw, openstack, civo,
      vultr-cli, databricks, stripe, algolia, auth0, cloudflared, confluent, circleci, sentry-cli,
      ldcli, upstash, exo, yc]
    subcommand: '** delete|delete-*|*-delete|destroy|purge|terminate|rm'
    unless_matches: '^(?:config|components|extension|context|auth|storage rm)\b| (?:read|deploy|describe|call|create) \S{0,40}delete|^(?:\w+ ){1,3}ssh '
    reason: This deletes a cloud resource, and usually its data.
    safer: Describe it first, and take a snapshot.
    examples:
      match: [gcloud sql instances delete shop, az group delete -n prod, doctl compute droplet delete 7]
      no_match: [gcloud compute instances list, gcloud config configurations delete old]
  - id: cloud.delete-by-change
    tier: confirm
    program: [aws, az]
    matches: '"Action": ?"DELETE"|--mode[ =][Cc]omplete\b'
    reason: This change deletes DNS records, or every resource that the template leaves out.
    safer: Show the user what it would remove.
    examples:
      match: [az deployment group create -g prod --mode Complete]
      no_match: [az deployment group create -g prod --mode Incremental]
  - id: cloud.api-delete
    tier: confirm
    program: [curl, wget, http, xh]
    matches: '(?s)^(?=.*(?:(?:-X ?|--request[ =]|--method[ =]|^)(?i:DELETE)\b|\wDelete ?\())(?=.*https://(?!localhost|127\.|[\w.-]{0,80}(?:example\.\w+|\.test|\.local|httpbin\.org)\b))'
    reason: This deletes a hosted resource through its provider's API.
    safer: Fetch the resource first, and let the user delete it.
    examples:
      match: [curl -X DELETE https://api.github.com/repos/acme/shop]
      no_match: [curl https://api.github.com/repos/acme/shop, curl -X DELETE https://localhost/a/1]
  - id: cloud.delete-backups
    tier: confirm
    program: [restic, borg, kopia]
    subcommand: [forget|prune|delete, snapshot delete, key remove]
    unless_flags: -n
    reason: This deletes backups.
    safer: Try it with --dry-run.
    examples:
      match: [restic forget --keep-last 1 --prune]
      no_match: [restic snapshots]
