# A cluster on one machine, for root: the hosts node-1 and node-2, each with its own network, name,
# process ids and $HOSTS/local folder, and a login host that joins them. Nothing outside is reachable.

# The namespaces last as long as their first process, whose pid goes to HOST.pid.
start_host() {
	local host=$1
	shift
	# shellcheck disable=SC2016
	unshare --net --uts --mount "$@" bash -c '
		set -e
		hostname "$1"
		ip link set lo up
		mount --bind "$HOSTS/hosts" /etc/hosts
		# UCX finds the interfaces in /sys, and Slurm needs the rest of it as it is.
		mount -t sysfs sysfs "$HOSTS/local"
		mount --bind "$HOSTS/local/class/net" /sys/class/net
		mount --bind "$HOSTS/local/devices/virtual/net" /sys/devices/virtual/net
		mount -t tmpfs local "$HOSTS/local"
		touch "$HOSTS/$1.up"
		[ $$ = 1 ] || exec sleep 900
		sleep 900 & wait' - "$host" &>"$HOSTS/$host.log" 3>&- &
	eventually test -e "$HOSTS/$host.up"
	if [ $# = 0 ]; then echo $!; else pgrep -P $!; fi >"$HOSTS/$host.pid"
}

# on HOST COMMAND...: runs it there, in the current folder and environment.
on() {
	local host=$1 own_pids=()
	shift
	[ "$host" = login ] || own_pids=(--pid)
	nsenter --target "$(<"$HOSTS/$host.pid")" --net --uts --mount "${own_pids[@]}" env -C "$PWD" "$@"
}

start_hosts() {
	local n
	export HOSTS=$BATS_FILE_TMPDIR/hosts REMOTE_SHELL=$PROGRAMS/launch/remote-shell
	mkdir -p "$HOSTS/local"
	printf '%s\n' '127.0.0.1 localhost' '10.77.0.254 login' '10.77.0.1 node-1' '10.77.0.2 node-2' >"$HOSTS/hosts"
	start_host login
	on login sh -c 'ip link add net type bridge && ip address add 10.77.0.254/24 dev net && ip link set net up'
	for n in 1 2; do
		start_host "node-$n" --pid --fork --mount-proc
		on login ip link add "to$n" master net up type veth peer name net netns "$(<"$HOSTS/node-$n.pid")"
		on "node-$n" sh -c "ip address add 10.77.0.$n/24 dev net && ip link set net up"
	done
}

# Has both MPIs use those hosts' network and remote shell.
use_hosts() {
	export OMPI_MCA_btl=self,tcp OMPI_MCA_plm_rsh_agent=$REMOTE_SHELL OMPI_MCA_plm_rsh_no_tree_spawn=1
	export HYDRA_LAUNCHER_EXEC=$REMOTE_SHELL UCX_TLS=self,tcp RANKS_SETTLE=1
}

stop_hosts() {
	local file
	for file in "$HOSTS"/*.pid; do
		[ ! -e "$file" ] || kill -KILL "$(<"$file")"
	done
}

can_make_hosts() {
	[ "$(id -u)" = 0 ] && command -v ip >/dev/null && unshare --net --uts --mount --pid --fork true 2>/dev/null
}

# Slurm on those hosts. It needs no authentication, since nothing else can reach it.
start_slurm() {
	local n
	export SLURM_CONF=$HOSTS/slurm.conf
	mkdir -p "$HOSTS"/{state,spool-node-1,spool-node-2}
	cat >"$SLURM_CONF" <<-END
		ClusterName=test
		SlurmctldHost=node-1
		AuthType=auth/none
		CredType=cred/none
		ProctrackType=proctrack/linuxproc
		SelectType=select/cons_tres
		SlurmdParameters=config_overrides
		StateSaveLocation=$HOSTS/state
		SlurmdSpoolDir=$HOSTS/spool-%n
		SlurmctldPidFile=$HOSTS/local/slurmctld.pid
		SlurmdPidFile=$HOSTS/local/slurmd.pid
		SlurmctldLogFile=$HOSTS/slurmctld.log
		SlurmdLogFile=$HOSTS/slurmd-%n.log
		TmpFS=$HOSTS/local
		MailProg=/bin/true
		KillWait=5
		ReturnToService=2
		NodeName=node-[1-2] CPUs=4
		PartitionName=all Nodes=ALL Default=YES
	END
	on node-1 slurmctld 3>&-
	for n in 1 2; do
		on "node-$n" slurmd 3>&-
	done
	eventually slurm_is_idle
}

slurm_is_idle() {
	[ "$(on login sinfo --noheader --format '%t %D')" = "idle 2" ]
}
