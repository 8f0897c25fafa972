#!/usr/bin/env bash
# oshrun's host lists, its choice of another launcher, and the commands that it gives them.
# shellcheck disable=SC2016 # The PEs' shells expand these variables.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

unset "${!SLURM@}" "${!PMIX_@}"
export CUDA_VISIBLE_DEVICES=
oshrun=$build_dir/bin/oshrun
printf '#!/bin/sh\necho "PE $PMIX_RANK"\n' >program
chmod +x program

# mock_launcher PATH ANSWER: a launcher that says what it is when asked, and else shows what it got.
mock_launcher() {
    mkdir -p "${1%/*}"
    cat >"$1" <<END
#!/bin/sh
case \$1 in --version | --mpi=list) printf '$2\n' && exit ;; esac
printf '<%s>' "\$SET" "\$@"
exit 42
END
    chmod +x "$1"
}
mock_launcher ompi4/mpirun 'mpirun (Open MPI) 4.1.4'
mock_launcher ompi5/mpirun 'mpirun (Open MPI) 5.0.3'
mock_launcher prrte/prterun 'prterun (PRRTE) 3.0.5'
mock_launcher mpich/mpirun 'HYDRA build details:'
mock_launcher slurm/srun 'MPI plugin types are...\n\tnone\n\tpmix'
mock_launcher old_slurm/srun 'srun: MPI types are...\nsrun: pmix_v3'
mock_launcher bare_slurm/srun 'MPI plugin types are...\n\tnone\n\tpmi2'
mkdir ours
ln -s "$oshrun" ours/mpirun
ln -s "$oshrun" ours/srun

# Sets the folders in oshrun's PATH, and its other variables.
given() {
    launch=(env PATH="$1" "${@:2}" "$oshrun")
}
prints() {
    succeeds "${launch[@]}" --dry-run "${@:2}" program
    expect_in out "$1"
}
refuses() {
    expect_status "$1" "${launch[@]}" "${@:3}" program
    expect_one_message "^halyard: oshrun: $2.*; [a-z]"
}
stays_here() {
    succeeds "${launch[@]}" "$@" program
    expect_sorted_output $'PE 0\nPE 1'
}

# Host lists.
given ompi4
prints '^mpirun .*-n 4 --host a:2,b:2 --map-by slot --bind-to none .* \./program$' --host a:2,b:2
prints '-n 4 --host a:3,b:1 ' -H 'a, b,A,' -host a
prints '-n 3 --host a:2,b:1 ' --host=a:2,b:2,c:2 -n 3
prints '-n 5 --host a:3,b:2 ' -hosts a,b -n 5
prints '-n 7 --host a:4,b:3 ' -H a:2,b -n 7 --oversubscribe
prints '-n 5000 ' -H a:2500,b:2500
refuses 2 '-n 4 is more PEs than the hosts have slots \(3\)' -H a:2,b -n 4
refuses 2 '-n 4 is more PEs than the hosts have slots \(3\)' -H a,a,b -n 4
refuses 2 'the hosts have more than 1000000 slots' -H a:1000000,b
refuses 2 '5000 PEs are too many for one machine' -n 5000
refuses 2 '--host names no host' --host ,
refuses 2 '--host a:0: "0" is not a number of slots' --host a:0
refuses 2 '--mps=on cannot be passed' -H a --mps=on

# Host files.
printf '\xef\xbb\xbfa slots=2 max_slots=3\r\n\r\n# b:9\n\tb:2 # two\nc\nc\nd\tslots = 1\re max-slots=2' >hosts
for option in --hostfile -hostfile --machinefile -machinefile -f; do
    prints '-n 9 --host a:2,b:2,c:2,d:1,e:2 ' "$option" hosts
done
prints ' --host a:3,b:4,c:4,d:3,e:2 ' -f hosts -n 16 --oversubscribe
refuses 2 'both --host and --hostfile' -f hosts -H a
refuses 2 'cannot read the host file absent: No such file' -f absent
refuses 2 'cannot read the host file \.: Is a directory' -f .
echo 'a max_slots=2' >hosts
refuses 2 "-n 3 is more PEs than the hosts' max_slots allow" -f hosts -n 3 --oversubscribe
echo '# a' >hosts
refuses 2 'the host file hosts names no host' -f hosts
refuses_line() {
    printf 'a\n\n%b\n' "$1" >hosts
    refuses 2 "hosts:3: $2" -f hosts
}
refuses_line 'b slots=two' '"two" is not a number of slots'
refuses_line 'b:' '"" is not a number of slots'
refuses_line 'b slot=2' '"slot" after host b is not understood'
refuses_line 'b c' '"c" after host b is not understood'
refuses_line 'b:2 slots=2' 'the slots are given twice'
refuses_line 'b slots=4 max_slots=2' '4 slots are more than max_slots=2'
refuses_line 'slots=2' "a host's name must come before slots="
refuses_line '-b' '"-b" is not a host'
refuses_line 'b,2' '"2" is not a host'
refuses_line 'b[1-4]' 'ranges in brackets'
refuses_line 'me@b' "a user's name"
refuses_line 'b\0' 'this is UTF-16'

# The choice of a launcher.
given nothing
stays_here -H "localhost,$HOSTNAME"
stays_here -H 127.0.0.1:2,a:2 -n 2
refuses 127 'PEs on other hosts need srun, prterun or mpirun' -H a
expect_in err 'install Open MPI'
refuses 127 '--launcher prterun was not found' -H a --launcher prterun
refuses 2 '--launcher none cannot start PEs on other hosts' -H a --launcher none
succeeds "${launch[@]}" --dry-run -n 2 program
expect_one_message 'no other launcher is needed'
expect_sorted_output ''
for unfit in mpich/mpirun ours/mpirun bare_slurm/srun; do
    given "${unfit%/*}"
    refuses 127 "no PMIx launcher .*\($unfit is not one\)" -H a
done
given mpich:ours:ompi4
prints '^ompi4/mpirun ' -H a
given slurm:ompi4:prrte
prints '^prterun ' -H a
prints '^mpirun .* --map-by slot:oversubscribe ' -n 9 --launcher mpirun
prints '^ompi5/mpirun ' -H a --launcher ompi5/mpirun
given old_slurm
prints '^srun ' -H a

# Slurm: the choices that tests/cluster/slurm.sh cannot see from a job, or needs root for.
allocation=(SLURM_JOB_ID=7 'SLURM_JOB_NODELIST=n[1-3]' SLURM_JOB_NUM_NODES=3 SLURM_NTASKS=6)
given ompi4:slurm "${allocation[@]}"
prints '^srun --mpi=pmix --kill-on-bad-exit=1 --export=ALL --input=0 --cpu-bind=none --distribution=block --ntasks=6 \./program$'
prints '--overcommit --time=1 \./program' -n 9 --oversubscribe --launcher-arg --time=1
prints '--cpu-bind=verbose,ldoms ' --bind-to numa --report-bindings
prints '^env HALYARD_TIMEOUT=120 HALYARD_CHECK=on .* --label ' --timeout 2m --check --tag-output
prints '--ntasks=4 --nodelist=n1,n2 --nodes=2 --ntasks-per-node=2 ' -H n1:2,n2:2
prints "--nodelist=${HOSTNAME%%.*},n2 " -H localhost,n2
prints '^mpirun .* --host n1:2,n2:1 ' -H n1:2,n2:1
refuses 2 'the hosts have unequal numbers' -H n1:2,n2:1 --launcher srun
stays_here -n 2 --launcher none
for asked in SLURM_GPUS_PER_TASK=1 SLURM_TRES_PER_TASK=cpu=4,gres/gpu=1; do
    given slurm "${allocation[@]}" "$asked"
    prints ' --gpu-bind=none '
done
given slurm "${allocation[@]}" SLURM_GPUS_PER_TASK=1 SLURM_GPU_BIND=closest
prints ' --cpu-bind=none --distribution=block '
given bare_slurm:ompi4 "${allocation[@]}"
prints '^mpirun .*-n 6 --map-by slot '
given slurm "${allocation[@]}" SLURM_STEP_ID=4294967290
prints '^srun '
given slurm "${allocation[@]}" SLURM_STEP_ID=0
refuses 2 'the number of PEs is missing'
prints ' --overlap ' -H n1,n2
given slurm SLURM_JOB_ID=7 SLURM_JOB_NODELIST=n1 SLURM_NTASKS=2
prints '^srun '
given slurm SLURM_JOB_ID=7 SLURM_JOB_NODELIST=n1 SLURM_NTASKS=2 SLURMD_NODENAME=n1
stays_here
given slurm SLURM_JOB_ID=7 SLURM_JOB_NODELIST="$HOSTNAME" SLURM_NTASKS=2
stays_here

# Binding and variables.
given ompi4
prints ' --map-by socket --rank-by slot --bind-to socket:overload-allowed ' -H a --bind-to package
prints '--host a:1 --bind-to none .* --map-by=node \./program' -H a --launcher-arg=--map-by=node
given ompi5
prints ' --bind-to package:overload-allowed --display bind ' -H a --bind-to socket --report-bindings
prints ' --output tag .*-x HALYARD_TIMEOUT ' -H a --tag-output --timeout 5
for name in SHMEM_DEBUG SMA_DEBUG HALYARD_X UCX_TLS CUDA_X OMP_NUM_THREADS LD_LIBRARY_PATH; do
    given ompi4 "$name=1" OTHER=1
    prints " -x $name " -H a
    ! grep -q OTHER out || fail "OTHER should stay here"
done
prints ' -x OTHER ' -H a -x OTHER
for name in CUDA_VISIBLE_DEVICES CUDA_MPS_PIPE_DIRECTORY; do
    given ompi4 "$name=1"
    prints " -x $name " -H a -x "$name"
    prints ' --host a:1 ' -H a
    ! grep -q "$name" out || fail "$name describes only this host"
done

# The printed command does what oshrun does, and the launcher's status is oshrun's.
odd=('a  b' '' "it's" '"q"' '$HOME' '*' $'two\nlines' -n)
for folder in ompi4 slurm; do
    given $folder
    expect_status 42 "${launch[@]}" -H a -x "SET=${odd[*]}" program "${odd[@]}"
    [[ $(<out) == "<${odd[*]}>"*"$(printf '<%s>' ./program "${odd[@]}")" ]] || fail "changed words"
    mv out direct
    succeeds "${launch[@]}" --dry-run -H a -x "SET=${odd[*]}" program "${odd[@]}"
    expect_status 42 sh -c "env() { $(command -v env) \"\$@\"; }; PATH=$folder; $(<out)"
    cmp direct out || fail "the printed command differs"
    expect_status 42 "${launch[@]}" -H a program 'a b' :
    expect_in out "</bin/sh><-c><exec \./program 'a b' :>$"
done

# The real one, where it is installed.
[[ $(mpirun --version 2>&1) == *'Open MPI'* ]] || exit 0
real=(oshrun --launcher mpirun --launcher-arg={--mca,oob_tcp_if_include,lo})
succeeds "${real[@]}" -H localhost:3 sh -c 'echo "$PMIX_RANK $(nproc)"'
expect_sorted_output "$(printf "%s $(nproc)\n" 0 1 2)"
succeeds "${real[@]}" -n 1 printf '<%s>' "${odd[@]}" : --mca a b
[[ $(<out) == "$(printf '<%s>' "${odd[@]}" : --mca a b)" ]] || fail "changed words"
expect_status 9 "${real[@]}" -n 2 sh -c '[ "$PMIX_RANK" = 1 ] && exit 9; exec sleep 100'
