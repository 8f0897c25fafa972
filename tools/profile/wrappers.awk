# Writes a wrapper for each routine of the preprocessed headers, so that none can be forgotten.
# What a routine does follows from its name, and its size from the names of its parameters.

BEGIN {
    RS = ";"
    only_asks = "(my_pe|n_pes|num_pes|accessible|_ptr|translate_pe|get_config|get_team|error|available|toint|fromint|gpu_state)$" \
        "|^shmem_(query|info|ctx_session|udcflush)|cache"
    written_by_hand = "^(start_pes|shmem_(init|init_thread|finalize|pcontrol)|shmemx_init_(attr|unique_id))$" \
        "|^shmemx_sf_(create|destroy|.*_begin)"
    waits = "wait|test|_lock|quiet|fence|signal_fetch|sf_end|barrier|sync|broadcast|alltoall" \
        "|collect(mem|[0-9]|$)|reduce|scan|to_all|alloc|align|free$|team_(split|destroy)"
    reads = "_i?b?get|_g$|_fetch(_nbi)?(_on_stream)?$"
    print "#include \"tools/profile/call.h\"\n"
}

function activity(name) {
    if (name ~ /_on_stream$/)
        return "HY_ENQUEUES"
    if (name ~ /^shmemx_graph_/)
        return name ~ /_(wait|test)$/ ? "HY_WAITS" : "HY_MANAGES"
    if (has("pe") || name == "shmemx_memcpy")
        return "HY_MOVES"
    return name ~ waits ? "HY_WAITS" : "HY_MANAGES"
}

function has(parameter) {
    return parameter in type_of
}

# Of one element of `operand`. Routines on void have it in their name, in bits.
function element_size(name, operand) {
    if (type_of[operand] !~ /void/)
        return "sizeof *" operand
    return match(name, /[0-9]+/) ? substr(name, RSTART, RLENGTH) / 8 : 1
}

# Empty if the routine moves no data.
function size(name,    operand, count) {
    operand = has("dest") ? "dest" : has("source") ? "source" : has("pe") ? "sig_addr" : ""
    if (operand == "" || name ~ /^shmemx_graph_/)
        return ""
    # A stream has yet to read the counts of its alltoallv.
    if (has("element_bytes"))
        return has("stream") ? "" : "hy_call_total(team, received) * element_bytes"
    count = has("nelems") ? "nelems" : has("nreduce") ? "(size_t)nreduce" : \
        has("bsize") ? "bsize * nblocks" : has("bytes") ? "bytes" : 1
    return count " * " element_size(name, operand)
}

function ending(name,    bytes) {
    bytes = size(name)
    if (bytes == "")
        return "hy_call_end(&call)"
    if (!has("pe"))
        return "hy_call_end_sized(&call, " bytes ")"
    return "hy_call_end_transfer(&call, " bytes ", " (name ~ reads ? "HY_FETCHED" : "HY_SENT") \
        ", " (has("ctx") ? "ctx" : "SHMEM_CTX_DEFAULT") ", pe)"
}

# Fills type_of, and returns the parameters' names as a list of arguments.
function read_parameters(parameters,    count, each, i, names) {
    split("", type_of)
    count = parameters == "void" ? 0 : split(parameters, each, ",")
    for (i = 1; i <= count; i++) {
        if (each[i] ~ /@/)
            each[i] = "callback fn"
        sub(/\[.*/, "", each[i])
        match(each[i], /[A-Za-z_0-9]+$/)
        type_of[substr(each[i], RSTART)] = substr(each[i], 1, RSTART - 1)
        names = names (i > 1 ? ", " : "") substr(each[i], RSTART)
    }
    return names
}

function wrap(result, name, parameters,    flat, call) {
    flat = parameters
    sub(/\(\*fn\)\([^)]*\)/, "@", flat)
    call = "HY_PROFILING_NAME(" name ")(" read_parameters(flat) ")"
    print result "(" name ")(" parameters ")\n{\n    HY_BEGIN_CALL(" name ", " activity(name) ");"
    if (result ~ /^ *void *$/)
        print "    " call ";\n    " ending(name) ";\n}\n"
    else
        print "    " result "returned = " call ";\n    " ending(name) ";\n    return returned;\n}\n"
}

/__visibility__/ && !/__noreturn__/ {
    gsub(/[ \t\n]+/, " ")
    sub(/.*__visibility__ ?\("default"\)[^)]*\)\) */, "")
    if (!match($0, /(sh[a-zA-Z_0-9]+|start_pes) ?\(/) || /halyard_require_interface/)
        next
    result = substr($0, 1, RSTART - 1)
    name = substr($0, RSTART, RLENGTH - 1)
    parameters = substr($0, RSTART + RLENGTH)
    sub(/ $/, "", name)
    sub(/ ?\) ?$/, "", parameters)
    if (name !~ only_asks && name !~ written_by_hand)
        wrap(result, name, parameters)
}
