#!/bin/sh
# hosts.sh HOST...: run as process 1 of new network, mount, UTS and PID namespaces. Makes a
# machine of each HOST, on a bridge that leads nowhere else, says "up", and ends with its input.
set -eu

hostname head
printf '127.0.0.1 localhost\n10.77.0.1 head\n' >hosts
ip link set lo up
ip link add eth0 type bridge
ip address add 10.77.0.1/24 dev eth0
ip link set eth0 up
mount --bind hosts /etc/hosts

number=1
for host; do
	number=$((number + 1))
	echo "10.77.0.$number $host" >>hosts
	cat /proc/sys/kernel/random/uuid >"$host.boot"
	mkfifo "$host.ready"
	unshare --net --uts --ipc --mount --time --monotonic $((number * 1000)) --fork sh -ec "
		hostname $host
		mount --bind $host.boot /proc/sys/kernel/random/boot_id
		mount -t tmpfs none /dev/shm
		echo \$\$ >$host.ready
		exec sleep infinity" &
	read -r pid <"$host.ready"
	echo "$pid" >"$host.pid"
	ip link add "to-$host" master eth0 up type veth peer name eth0 netns "$pid"
	nsenter --target "$pid" --net sh -ec "
		ip link set lo up
		ip address add 10.77.0.$number/24 dev eth0
		ip link set eth0 up"
done
echo up
cat >/dev/null
