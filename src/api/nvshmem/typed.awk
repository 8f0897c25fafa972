# Defines each of NVSHMEM's typed routines, from its preprocessed declaration, as a call of
# Halyard's routine of that name. A profiler sees that call.

BEGIN {
    RS = ";"
    print "#include \"api/nvshmem/access.h\"\n"
}

function converted(parameter) {
    if (parameter == "team")
        return "shmemx_team_fromint(team)"
    return parameter == "cmp" ? "hy_nvshmem_cmp(__func__, cmp)" : parameter
}

function arguments_of(parameters,    count, each, i, list) {
    count = parameters == "void" ? 0 : split(parameters, each, ",")
    for (i = 1; i <= count; i++) {
        match(each[i], /[A-Za-z_0-9]+ *$/)
        list = list (i > 1 ? ", " : "") converted(substr(each[i], RSTART))
    }
    return list
}

# A contiguous transfer with the caller's own PE may use any GPU memory. It is then a local copy,
# and leaves no elements to the routine, which may still have to signal.
function private_copy(name, parameters,    operand, size) {
    if (name ~ /_p$/)
        return "if (hy_nvshmem_copies(dest, pe, dest, &value, sizeof value))\n        return;"
    if (name ~ /_g$/)
        return "__typeof__(" name "(source, pe)) value;\n" \
            "    if (hy_nvshmem_copies(source, pe, &value, source, sizeof value))\n        return value;"
    if (name !~ /_(put|get)/)
        return ""
    operand = name ~ /_put/ ? "dest" : "source"
    size = parameters !~ /void/ ? "sizeof *dest" : match(name, /[0-9]+/) ? substr(name, RSTART, RLENGTH) / 8 : 1
    return "if (hy_nvshmem_copies" (name ~ /_on_stream$/ ? "_on_stream(stream, " : "(") operand \
        ", pe, dest, source, halyard_bytes(nelems, " size ")))\n        nelems = 0;"
}

/__visibility__/ {
    gsub(/[ \t\n]+/, " ")
    sub(/.*__visibility__ ?\("default"\)[^)]*\)\) */, "")
    match($0, /nvshmemx?_[a-z_0-9]+ ?\(/)
    result = substr($0, 1, RSTART - 1)
    name = substr($0, RSTART, RLENGTH - 1)
    parameters = substr($0, RSTART + RLENGTH)
    sub(/ $/, "", name)
    sub(/ ?\) ?$/, "", parameters)
    routine = name
    sub(/^nvshmemx?/, name ~ /_on_stream$|_reducescatter$/ ? "shmemx" : "shmem", routine)

    print result name "(" parameters ")\n{"
    if ((copy = private_copy(name, parameters)) != "")
        print "    " copy
    print "    " (result ~ /^ *void *$/ ? "" : "return ") routine "(" arguments_of(parameters) ");\n}\n"
}
