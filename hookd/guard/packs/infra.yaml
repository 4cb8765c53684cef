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
      - force-unlock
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
