#!/bin/bash
# The first process of a host: mounts its file system and stays. Started in new mount, pid, UTS and IPC namespaces.
# usage: boot.sh FOLDER NAME LOWER_ROOT [bind SOURCE PATH | read-only SOURCE PATH | tmpfs SIZE PATH]...
# With ARM64_EMULATOR set, it is started in a user namespace too, and LOWER_ROOT holds programs for arm64.
set -eu
folder=$1 name=$2 lower=$3
shift 3
umask 022
hostname "$name"
# volatile: a test's files need no fsync. It leaves a mark that would refuse the next boot.
rm -rf "$folder/work/work"
layers="lowerdir=$lower,upperdir=$folder/disk,workdir=$folder/work"
mount -t overlay overlay -o "$layers,volatile${ARM64_EMULATOR:+,userxattr}" "$folder/root"
cd "$folder/root"
mount -t proc proc proc
if [ -n "${ARM64_EMULATOR:-}" ]; then
  # The first user namespace maps every user, and its binfmt_misc is the machine's.
  if grep -q 4294967295 /proc/self/uid_map; then echo "not in a user namespace" && exit 1; fi
  mount -t binfmt_misc binfmt_misc proc/sys/fs/binfmt_misc
  # Bytes 18 and 19 of an ELF file name its processor.
  printf '%s\n' ":arm64:M:18:\xb7\x00::$ARM64_EMULATOR:PCF" > proc/sys/fs/binfmt_misc/register
  mount --rbind /sys sys
else
  mount -t sysfs -o ro sysfs sys
fi
mount --rbind /dev dev
mount -t tmpfs tmpfs dev/shm
mount -t tmpfs -o mode=755 tmpfs run
mkdir run/sshd run/old-root
while (($#)); do
  [ -e ".$3" ] || mkdir -p ".$3"
  case $1 in
    bind) mount --bind "$2" ".$3" ;;
    read-only) mount --bind -o ro "$2" ".$3" ;;
    tmpfs) mount -t tmpfs -o "size=$2,mode=1777" tmpfs ".$3" ;;
  esac
  shift 3
done
pivot_root . run/old-root
umount -l /run/old-root
echo ready
while :; do sleep infinity || true; done
