# Reads `readelf --debug-dump=info`, and prints a line for each of Halyard's types, fields and
# enumerators. The debugging information has them all, so no list here can fall behind the headers.

/^ *<[0-9]+><[0-9a-f]+>: .*\(DW_TAG_/ {
    split($1, place, /[<>]/)
    entry = place[4]
    tag[entry] = substr($NF, 9, length($NF) - 9)
    open_at[place[2]] = entry
    parent = open_at[place[2] - 1]
    child[parent, ++children[parent]] = entry
    next
}

$2 ~ /^DW_AT_/ {
    attribute = substr($2, 7)
    sub(/:$/, "", attribute)
    value = $NF
    if (attribute == "type")
        gsub(/^<0x|>$/, "", value)
    if (attribute == "encoding")
        value = substr($0, index($0, "("))
    facts[entry, attribute] = value
}

# readelf prints some numbers in hexadecimal.
function number(text,    i, result) {
    if (text !~ /^0x/)
        return text + 0
    for (i = 3; i <= length(text); i++)
        result = result * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
    return result
}

function fact(entry, attribute) {
    return (entry, attribute) in facts ? facts[entry, attribute] : ""
}

# Compilers spell the basic types differently, and whether char has a sign depends on the processor.
function describe_basic(entry,    encoding) {
    if (fact(entry, "name") == "char")
        return "byte"
    encoding = fact(entry, "encoding")
    gsub(/[() ]/, "", encoding)
    return encoding number(fact(entry, "byte_size")) * 8
}

function describe_dimensions(entry,    i, range, text) {
    for (i = 1; i <= children[entry]; i++) {
        range = child[entry, i]
        text = text "[" (fact(range, "count") != "" ? number(fact(range, "count")) \
                                                          : number(fact(range, "upper_bound")) + 1) "]"
    }
    return text
}

function describe_parameters(entry,    i, text) {
    for (i = 1; i <= children[entry]; i++)
        text = text (i > 1 ? ", " : "") describe(fact(child[entry, i], "type"))
    return "(" text ")"
}

function describe(entry,    inner) {
    if (entry == "")
        return "void"
    inner = fact(entry, "type")
    if (tag[entry] == "base_type")
        return describe_basic(entry)
    if (tag[entry] == "pointer_type")
        return describe(inner) "*"
    if (tag[entry] == "array_type")
        return describe(inner) describe_dimensions(entry)
    if (tag[entry] == "subroutine_type")
        return describe(inner) describe_parameters(entry)
    if (tag[entry] ~ /^(const|volatile)_type$/)
        return describe(inner)
    return fact(entry, "name")
}

# The fields of an anonymous union count as those of the structure around it.
function print_fields(name, entry, start,    i, field, type, offset) {
    for (i = 1; i <= children[entry]; i++) {
        field = child[entry, i]
        type = fact(field, "type")
        offset = start + number(fact(field, "data_member_location"))
        if (tag[field] == "member" && fact(field, "name") == "")
            print_fields(name, type, offset)
        else if (tag[field] == "member")
            print "field", name, fact(field, "name"), "at", offset, "is", describe(type)
    }
}

function print_type(name, entry) {
    if (fact(entry, "byte_size") == "" || tag[entry] ~ /^(base|pointer)_type$/) {
        print "alias", name, "is", describe(entry)
        return
    }
    print "type", name, "has", number(fact(entry, "byte_size")), "bytes"
    print_fields(name, entry, 0)
}

END {
    for (entry in tag) {
        name = fact(entry, "name")
        if (tag[entry] == "enumerator" && name ~ /^(HALYARD|SHMEM)/)
            print "enumerator", name, "=", number(fact(entry, "const_value"))
        else if (tag[entry] == "typedef" && name ~ /^(halyard|shmem)/)
            print_type(name, fact(entry, "type"))
    }
}
