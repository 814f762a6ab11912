#!/bin/bash
# Run a command beside a one-node SLURM of its own. Needs root, and Debian's munge, slurmctld,
# slurmd and slurm-client. In new namespaces, the daemons have no network but loopback, and cannot
# outlive this script.
set -euo pipefail
PATH=$PATH:/usr/sbin

if [ $$ != 1 ]; then
    for program in munged slurmctld slurmd sbatch ip unshare; do
        command -v $program > /dev/null || {
            echo "No $program: apt-get install munge slurmctld slurmd slurm-client iproute2" >&2
            exit 1
        }
    done
    [ "$(id -u)" = 0 ] || { echo "slurmd needs root." >&2; exit 1; }
    exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi

hostname localhost
ip link set lo up
# With no address but 127.0.0.1, getaddrinfo tells SLURM that there is no IPv4.
ip address add 127.0.0.2/8 dev lo

folder=$(mktemp -d)
chmod 755 "$folder"
finish() {
    status=$?
    [ $status = 0 ] || tail -n 15 "$folder"/*.log >&2
    kill $(jobs -p) 2> /dev/null || true
    wait
    rm -rf "$folder"
    exit $status
}
trap finish EXIT

export SLURM_CONF=$folder/slurm.conf
cat > "$SLURM_CONF" << END
ClusterName=secondear
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
# A requeued job waits for its credential to expire.
AuthInfo=socket=$folder/munge.socket,cred_expire=20
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=2,batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=3
MinJobAge=3600
ReturnToService=2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=32000
PartitionName=shared Nodes=localhost Default=YES PriorityTier=1
PartitionName=urgent Nodes=localhost PriorityTier=2 PreemptMode=OFF
END

mkdir "$folder/state" "$folder/spool"
mungekey --keyfile "$folder/munge.key"
munged --foreground --key-file "$folder/munge.key" --socket "$folder/munge.socket" \
    --pid-file "$folder/munge.pid" --seed-file "$folder/munge.seed" > "$folder/munge.log" 2>&1 &
for _ in $(seq 100); do [ -S "$folder/munge.socket" ] || sleep 0.1; done
slurmctld -D > /dev/null 2>&1 &
slurmd -D -N localhost > /dev/null 2>&1 &
timeout 90 bash -c 'until sinfo --noheader 2> /dev/null | grep -q idle; do sleep 1; done'

SECONDEAR_TEST_SLURM=1 "$@"
