# Each pack, with the programs that its rules name. A test keeps this true.
cloud: [algolia, auth0, aws, awslocal, az, azcopy, b2, borg, bq, circleci, civo, cloudflared,
  confluent, curl, databricks, doctl, exo, gcloud, gsutil, hcloud, http, ibmcloud, kopia, ldcli,
  linode-cli, mc, oci, openstack, rclone, restic, s3cmd, s5cmd, scw, sentry-cli, stripe, upstash,
  vultr-cli, wget, xh, yc]
container: [argocd, colima, docker, docker-compose, eksctl, finch, flux, helm, helmfile, incus,
  istioctl, k, k3d, kind, kops, kubeadm, kubectl, limactl, lxc, minikube, multipass, nerdctl, oc,
  podman, podman-compose, skaffold, velero]
database: [ace, aerich, alembic, artisan, atlas, bun, celery, console, consul, convex, curl, dbmate,
  diesel, django-admin, dotnet, drizzle-kit, dropdb, dropuser, drush, edgedb, etcdctl, flask,
  flyway, gel, goose, gradle, gradlew, hadoop, hdfs, heroku, http, influx, just,
  kafka-consumer-groups, kafka-consumer-groups.sh, kafka-delete-records, kafka-delete-records.sh,
  kafka-topics, kafka-topics.sh, keydb-cli, knex, liquibase, make, manage.py, mariadb-admin,
  memcflush, memflush, migrate, mikro-orm, mix, mongo, mongoimport, mongorestore, mongosh, mvn,
  mvnw, mysqladmin, nats, nc, ncat, neo4j-admin, nodetool, npm, pg_dropcluster, pg_resetwal,
  pg_restore, pnpm, prisma, pulsar-admin, rabbitmqadmin, rabbitmqctl, rails, rake, redis-cli, rpk,
  sea-orm-cli, sequelize, sequelize-cli, soda, sqlx, supabase, task, telnet, typeorm, valkey-cli,
  wp, xh, yarn]
disk: [asr, badblocks, blkdiscard, btrfs, ceph, cfdisk, createinstallmedia, cryptsetup, diskutil,
  dmsetup, fdisk, format, gdisk, gpt, hdparm, lvm, lvreduce, lvremove, lvresize, mdadm, mkdosfs,
  mke2fs, mkfs, mkntfs, mkswap, newfs, nvme, parted, pvcreate, pvremove, rbd, sfdisk, sgdisk,
  startosinstall, tmutil, vgremove, virsh, wipefs, zfs, zpool]
files: [del, gio, osascript, rd, remove-item, rmdir, shred, srm, trash-empty, wipe]
git: [bfg, gh, git, hg, java, jj, svn]
hosting: [atlas, cargo, cf, dokku, eb, firebase, fly, flyctl, gem, gh, glab, heroku, koyeb, modal,
  neon, neonctl, netlify, npm, ntl, pnpm, pscale, railway, render, supabase, tea, turso, vercel,
  wrangler]
infra: [amplify, aws-cdk, aws-nuke, azd, azure-nuke, cdk, cdktf, cloud-nuke, copilot, gcp-nuke,
  govc, k3s-uninstall.sh, nomad, orb, pct, prlctl, pulumi, qm, rke2-uninstall.sh, sam, serverless,
  sls, sst, talosctl, tart, terraform, terragrunt, tofu, vagrant, vboxmanage, vmrun, wsl]
secrets: [bao, doppler, gopass, gpg, gpg2, k, kubectl, oc, op, pass, security, vault]
self: [hookctl, kiro, kiro-cli, launchctl, q, systemctl]
shell: []
system: [apk, apt, apt-get, brew, crontab, csrutil, defaults, delgroup, deluser, dnf, dpkg, dscl,
  dseditgroup, fdesetup, groupdel, halt, init, ip6tables, iptables, launchctl, nft, nvram,
  osascript, pacman, pfctl, poweroff, profiles, pwpolicy, reboot, rpm, sfltool, shutdown,
  socketfilterfw, softwareupdate, spctl, sysadminctl, systemctl, tccutil, telinit, tmutil, ufw,
  userdel, xcrun, yum, zypper]
tool: []
