#!/usr/bin/env bash
# Stands in for ssh on the hosts of hosts.sh: host_agent.sh [options] HOST COMMAND...
set -eu
while [[ $1 == -* ]]; do shift; done

# As after ssh, the command starts elsewhere and lacks the caller's variables, but for sanitizers'.
mapfile -t kept < <(env | grep -E '^(HOME|TMPDIR|[A-Z]+SAN_OPTIONS)=')
ip=$(PATH=$PATH:/usr/sbin:/sbin command -v ip)
cd /
# shellcheck disable=SC2016
exec env -i "${kept[@]}" PATH=/usr/local/bin:/usr/bin:/bin "$ip" netns exec "$1" \
    unshare --uts --ipc sh -ec 'hostname "$1"; mount -t tmpfs tmpfs /dev/shm; exec sh -c "$2"' \
    - "$1" "${*:2}"
