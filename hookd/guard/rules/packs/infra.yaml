title: Infrastructure as code
rules:
  - id: infra.destroy
    tier: confirm
    program: [terraform, tofu, terragrunt, cdktf, cdk, aws-cdk, pulumi, vagrant, sst, serverless,
      sls, sam, amplify, copilot, azd]
    subcommand:
      - destroy|destroy-all|down|remove|delete
      - run-all|run|stack destroy
      - state rm|delete|push
      - workspace|stack|app|env|svc delete|rm|remove
      - force-unlock|taint
    reason: This destroys managed infrastructure, or the state that tracks it.
    safer: Show the user a plan, such as `terraform plan -destroy`.
    examples:
      match: [terraform -chdir=prod destroy, pulumi stack rm prod, npx cdk destroy --all]
      no_match: [terraform plan -destroy, pulumi preview]
  - id: infra.apply-destroy
    tier: confirm
    program: [terraform, tofu, terragrunt]
    subcommand: '** apply'
    flags: -destroy|--destroy
    reason: This destroys all the managed infrastructure.
    safer: Show the user `terraform plan -destroy`.
    examples:
      match: [terraform apply -destroy -auto-approve]
      no_match: [terraform apply plan.tfplan]
  - id: infra.purge-job
    tier: confirm
    program: nomad
    subcommand: [stop, job stop, volume|namespace delete]
    reason: This takes a deployed job down, or deletes its storage.
    safer: Scale it down, or revert it.
    examples:
      match: [nomad job stop -purge shop]
      no_match: [nomad job status shop]
  - id: infra.replace
    tier: confirm
    program: [terraform, tofu, terragrunt]
    subcommand: '** apply'
    flags: [-replace|--replace, -auto-approve|--auto-approve]
    reason: This destroys a resource and makes an empty one, without showing the plan.
    safer: Show the user `terraform plan -replace=...`.
    examples:
      match: [terraform apply -auto-approve -replace=aws_db_instance.main]
      no_match: [terraform plan -replace=aws_db_instance.main]
  - id: infra.delete-state
    tier: confirm
    reason: The state file is the only record of what Terraform manages.
    safer: Move it aside under another name.
    examples:
      match: [rm terraform.tfstate]
      no_match: [rm -rf .terraform]
  - id: infra.nuke
    tier: confirm
    program: [aws-nuke, cloud-nuke, gcp-nuke, azure-nuke, k3s-uninstall.sh, rke2-uninstall.sh]
    unless_matches: ^(?:version|inspect|resource-types|explain)
    reason: This deletes everything in an account or a cluster.
    safer: List what is there, and let the user run it.
    examples:
      match: [cloud-nuke aws, aws-nuke run --no-dry-run]
      no_match: [cloud-nuke inspect-aws]
  - id: infra.delete-machine
    tier: confirm
    program: [vboxmanage, qm, pct, wsl, vmrun, prlctl, tart, orb, govc, talosctl]
    matches: '(?:^| )(?:unregistervm|--unregister|destroy|vm\.destroy|deleteVM)(?: |$)|^(?:delete|reset) '
    reason: This deletes a virtual machine, with its disks.
    safer: Stop it instead, or export it first.
    examples:
      match: [VBoxManage unregistervm dev --delete, wsl --unregister Ubuntu]
      no_match: [qm list]
