# shellcheck shell=bash
# A real Slurm on the hosts of hosts.sh: its controller on head, and the nodes n1 and n2 with four
# processors each. Source this after hosts.sh, then: use_slurm "$@"
: "${scratch:?}" "${host_agent:?}"

use_slurm() {
    local tool node
    [[ -z ${has_slurm-} ]] || return 0
    PATH=$PATH:/usr/sbin:/sbin
    for tool in slurmctld slurmd srun; do
        command -v "$tool" >/dev/null || skip "$tool is not installed; it needs slurm-wlm"
    done
    ((EUID == 0)) || skip "slurmd sets its tasks' groups, which only root may do in a namespace"
    unset "${!SLURM@}" "${!PMIX_@}"
    use_test_hosts "$@"

    export has_slurm=1 SLURM_CONF=/run/slurm.conf
    mkdir /run/slurm
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthType=auth/none
CredType=cred/none
StateSaveLocation=/run/slurm
SlurmctldPidFile=/run/slurm/head.pid
SlurmctldLogFile=$scratch/head.log
SlurmdSpoolDir=/run/slurm/%n
SlurmdPidFile=/run/slurm/%n.pid
SlurmdLogFile=$scratch/%n.log
SlurmdParameters=config_overrides
TmpFS=/dev/shm
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MailProg=/bin/true
KillWait=2
NodeName=n[1-2] CPUs=4
PartitionName=all Nodes=ALL Default=YES
END
    # No cgroup is used, but only this plug-in starts without one.
    echo CgroupPlugin=cgroup/v1 >/run/cgroup.conf
    [[ $(srun --mpi=list 2>&1) == *pmix* ]] || skip "this Slurm has no PMIx plug-in"
    slurmctld
    for node in n1 n2; do
        mkdir "/run/slurm/$node"
        "$host_agent" "$node" "SLURM_CONF=$SLURM_CONF $(command -v slurmd)"
    done
    eventually are_nodes_idle
}

are_nodes_idle() {
    [[ $(sinfo --noheader --format='%D %t') == '2 idle' ]]
}
