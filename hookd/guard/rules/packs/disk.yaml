title: Disks and volumes
rules:
  - id: disk.write-device
    tier: block
    reason: Writing to a device destroys the file systems on it.
    safer: Write to an image file, and let the user put it on the device.
    examples:
      match: [dd if=/dev/zero of=/dev/sda, cat boot.img > /dev/disk2]
      no_match: [dd if=/dev/zero of=test.img count=4, ls > /dev/stderr]
  - id: disk.write-unknown
    tier: confirm
    reason: Where dd writes is only known at run time, and may be a disk.
    safer: Write the path out.
    examples:
      match: [dd if=boot.img of=$DISK]
      no_match: [dd if=boot.img of=$OUT/copy.img]
  - id: disk.format
    tier: block
    program: [mkfs, mke2fs, mkswap, mkdosfs, mkntfs, newfs, blkdiscard, pvcreate, format]
    matches: '/dev/(?!shm/)|(?:^| )(?:\ufdd0|[A-Za-z]:|r?disk\d+(?:s\d+)*)(?: |$)'
    reason: Formatting a device destroys all that is on it.
    safer: Format an image file, or let the user do it.
    examples:
      match: [mkfs.ext4 /dev/sdb1, mkfs -t xfs $DISK, 'format C:']
      no_match: [mkfs.ext4 disk.img]
  - id: disk.wipe-signatures
    tier: block
    program: wipefs
    flags: -a|--all|-o|--offset
    unless_flags: -n|--no-act
    matches: '/dev/|\ufdd0'
    reason: This makes the file systems on a device unreadable.
    safer: Run wipefs without options to list what is there.
    examples:
      match: [wipefs -a /dev/sdb]
      no_match: [wipefs /dev/sdb]
  - id: disk.partition
    tier: block
    program: [fdisk, sfdisk, cfdisk, gdisk, sgdisk]
    unless_flags: -l|--list|-d|--dump|-p|--print|-J|--json|-s|-V|--verify
    matches: /dev/
    reason: This rewrites a disk's partition table.
    safer: List it with `fdisk -l`, and let the user change it.
    examples:
      match: [sgdisk --zap-all /dev/sda, fdisk /dev/sda]
      no_match: [fdisk -l /dev/sda]
  - id: disk.erase
    tier: block
    program: [parted, sgdisk, cryptsetup, nvme, hdparm, badblocks, mdadm, diskutil, asr]
    matches: '(?i)(?:^| )(?:mklabel|mktable|mkpart|rm|resizepart|luksFormat|luksErase|erase\w*|format|sanitize|delete-ns|--security-erase\S*|--write-sector|--zero-superblock|--create|--erase|--delete|-[sv]*w[sv]*|(?:zero|random|partition)Disk|secureErase|reformat|delete(?:Container|Volume|VolumeGroup)|splitPartition|mergePartitions|(?:appleRAID|ar|coreStorage|cs) delete)(?: |=|$)'
    unless_matches: '\.(?:img|raw|qcow2)\b|ram://'
    reason: This erases or repartitions a disk.
    safer: Let the user do it.
    examples:
      match: [diskutil eraseDisk APFS Empty disk2, parted -s /dev/sda mklabel gpt, nvme format /dev/nvme0n1]
      no_match: [diskutil list, parted /dev/sda print, parted disk.img mklabel gpt]
  - id: disk.macos-erase
    tier: block
    program: [gpt, createinstallmedia, startosinstall]
    matches: '(?:^| )(?:(?:destroy|remove|create) (?:.{0,80} )?(?:/dev/)?r?disk\d|--eraseinstall|--volume /Volumes/)'
    reason: This erases a disk or its partition table.
    safer: Let the user do it.
    examples:
      match: [gpt destroy disk4, createinstallmedia --volume /Volumes/Stick]
      no_match: [gpt -r show disk0]
  - id: disk.remove-volume
    tier: confirm
    program: [lvremove, vgremove, pvremove, lvreduce]
    unless_flags: -t|--test
    reason: This removes or shrinks a volume, with the data on it.
    safer: Take a snapshot or a backup first.
    examples:
      match: [lvremove -f vg0/data]
      no_match: [lvremove --test vg0/data]
  - id: disk.overwrite-volume
    tier: confirm
    program: [zpool, lvresize]
    matches: '^create\b.* /dev/|(?:-[Ll]|--size|--extents)[ =]?-\d'
    unless_flags: -n|-t|--test
    reason: This builds a pool over a disk's contents, or cuts the end off a volume.
    safer: Take a backup first.
    examples:
      match: [zpool create -f tank /dev/sdb, lvresize -L -10G vg0/data]
      no_match: [lvresize -L +10G vg0/data]
  - id: disk.destroy-pool
    tier: confirm
    program: [zfs, zpool, btrfs, dmsetup, tmutil, diskutil, mdadm, cryptsetup, lvm, rbd, ceph, virsh]
    subcommand:
      - destroy|rollback|labelclear|remove|remove_all|rm|purge|undefine
      - delete*|luksKillSlot|luksRemoveKey|lvremove|vgremove|pvremove|vol-delete|vol-wipe|pool-delete
      - sub*|device delete|del|remove
      - osd pool delete|rm
      - thinlocalsnapshots
      - apfs|ap deleteSnapshot|deletesnapshot
    unless_flags: -n
    reason: This destroys a pool, a volume, a snapshot or a backup.
    safer: List what it holds first, and keep a copy elsewhere.
    examples:
      match: [zfs destroy -r tank/home, btrfs subvolume delete /data, tmutil deletelocalsnapshots /]
      no_match: [zfs list, zfs destroy -n tank/home]
